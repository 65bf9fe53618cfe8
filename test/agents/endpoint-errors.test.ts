import { beforeEach, expect, test, vi } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { fakeEndpoint } from './fakes.ts';
import { turnIn } from './turns.ts';

/** The waits before a request is sent again are noted, and not waited. */
const waits = vi.hoisted(() => []);
vi.mock('node:timers/promises', async (original) => {
  const timers = await original();
  const setTimeout = async (ms, value, options) =>
    options?.signal ? void waits.push(ms) : timers.setTimeout(ms, value, options);
  return { ...timers, setTimeout };
});
beforeEach(() => void waits.splice(0));

const DONE = { text: 'Done.' };
const WORK = { tool: 'Bash', input: { command: 'echo x >> effects' } };

test.each([
  [{ status: 401, message: 'rate limit, overloaded' }, 'fatal', /HTTP 401/],
  [{ status: 429, code: 'insufficient_quota' }, 'fatal', /HTTP 429/],
  [{ status: 429, message: 'invalid api key' }, 'transient', /HTTP 429/],
  [{ status: 503 }, 'transient', /HTTP 503/],
  [{ status: 400, message: 'timeout' }, 'other', /HTTP 400: timeout/],
  [{ status: 404, type: 'application/json', body: '{"error": "pull the model"}' }, 'other', /404: .*pull the model/],
  [{ status: 502, type: 'text/plain', body: 'no upstream\n' }, 'transient', /HTTP 502: no upstream$/],
  [{ status: 200, type: 'text/html', body: '<p>Welcome' }, 'other', /text\/html.*providers\.local\.baseUrl/],
  [{ text: 'Half', end: 'hum' }, 'transient', /idle_timeout/],
  [{ text: ' \n' }, 'other', /empty reply/],
  [{ text: 'Half', finish: 'length' }, 'other', /cut off/],
  [{ text: 'Half', raw: 'data: {oops\n\n' }, 'other', /malformed stream/],
  [{ text: 'Half', raw: 'data: {"error":{"message":"Upstream fell","code":502}}\n\n' }, 'transient', /Upstream fell/],
  [{ text: 'Half', end: 'early' }, 'transient', /ended before/],
  [{ text: 'Half', end: 'reset' }, 'transient', /connection to http:\/\/127/],
  [{ text: 'Half', end: 'stall' }, 'transient', /idle_timeout/],
  [{ text: 'Half', finish: 'model_length' }, 'other', /cut off/],
  [{ text: 'Half', finish: 'abort' }, 'other', /"abort", so it may not be whole/],
  [{ text: 'Half', finish: 'something_new' }, 'other', /"something_new"/],
  [{ text: 'I will look.', finish: 'tool_calls' }, 'other', /"tool_calls"/],
  [{ status: 400, metadata: { raw: '{"error":{"message":"Too long"}}' } }, 'other', /HTTP 400: No\.: Too long$/],
  [{ status: 400, metadata: { raw: 'bad\nimage' } }, 'other', /: bad image$/],
  [{ tool: 'Nothing' }, 'other', /still calling tools/],
])('%j is a failure of the class %s', async (reply, errorClass, message) => {
  const { config } = await fakeEndpoint([reply]);
  const { error, session } = await turnIn(sandbox(), config, {
    limits: { idleTimeoutMs: ['stall', 'hum'].includes(reply.end) ? 300 : 30_000 },
  });
  expect(error).toEqual({ class: errorClass, message: expect.stringMatching(message) });
  expect(session).toBeUndefined();
});

test.each(['stop', 'STOP', 'eos', 'eos_token', 'end_turn'])('a reply that ends with %s is whole', async (finish) => {
  const { config } = await fakeEndpoint([{ ...DONE, finish }]);
  expect((await turnIn(sandbox(), config)).text).toBe('Done.');
});

test('a request is sent again when the endpoint says, and the tools are run once', async () => {
  const box = sandbox();
  const { config, requests } = await fakeEndpoint([
    WORK,
    { status: 429, headers: { 'retry-after': '40' } },
    { status: 503, headers: { 'retry-after': new Date(0).toUTCString() } },
    { text: 'Half', end: 'early' },
    WORK,
    { status: 529 },
    DONE,
  ]);
  const { text, said, error, notices } = await turnIn(box, config);
  expect([text, said, error, box.read('effects')]).toEqual(['Done.', 'Half\nDone.', undefined, 'x\nx\n']);
  expect(requests[4].messages).toEqual(requests[1].messages);
  const within = (least, most) => expect.toSatisfy((ms) => ms >= least && ms <= most);
  expect(waits).toEqual([within(30_000, 40_000), 0, within(2000, 2500), within(500, 625)]);
  expect(notices[0]).toMatch(/sent again in .* HTTP 429/);
});

const RESET = Date.UTC(2100, 0, 1);
test.each([
  [{ status: 402 }, { kind: 'quota' }],
  [{ status: 429, code: 'insufficient_quota' }, { kind: 'quota' }],
  [
    { status: 429, headers: { 'retry-after': new Date(RESET).toUTCString() } },
    { kind: 'quota', resetsAt: RESET },
  ],
  [
    { status: 429, metadata: { headers: { 'X-RateLimit-Reset': `${RESET}` } } },
    { kind: 'quota', resetsAt: RESET },
  ],
  [
    { status: 429, headers: { 'retry-after': '7200' } },
    { kind: 'quota', resetsAt: expect.any(Number) },
  ],
  [{ text: 'Half', raw: 'data: {"error":{"message":"No credit","code":402}}\n\n' }, { kind: 'quota' }],
  [
    { status: 503, headers: { 'retry-after': new Date(RESET).toUTCString() } },
    { kind: 'down', resetsAt: RESET },
  ],
  [{ status: 400 }, undefined],
])('%j is not sent again, and is the outage %j', async (reply, expected) => {
  const { config, requests } = await fakeEndpoint([reply]);
  const { error, outage } = await turnIn(sandbox(), config);
  expect([outage, error.class === 'fatal', requests.length]).toEqual([expected, expected?.kind === 'quota', 1]);
});

test('the attempt after a failed turn goes on from the work that was done', async () => {
  const box = sandbox();
  const { config, requests } = await fakeEndpoint([WORK, ...Array(4).fill({ status: 503 }), DONE]);
  const failed = await turnIn(box, config);
  expect(failed).toMatchObject({ error: { class: 'transient' }, outage: { kind: 'down' } });
  expect((await turnIn(box, config, { unfinished: failed.session })).text).toBe('Done.');
  expect(requests[5].messages.map(({ role }) => role).join(' ')).toBe('system user assistant tool assistant user');
  expect(box.read('effects')).toBe('x\n');
});
