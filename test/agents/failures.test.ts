// What a fake agent's failures and cut replies come to, and what the next attempt does.
import { describe, expect, test } from 'vitest';
import { errorOfRequest } from '../../src/agents/driver/errors.ts';
import { sandbox } from '../support/sandbox.ts';
import { claudeResult, fakeAgent } from './fakes.ts';
import { turnIn } from './turns.ts';

function take(box, type, steps, options) {
  const command = fakeAgent(box, 'fake', steps);
  return turnIn(box, { defaultProvider: 'agent', providers: { agent: { type, command } } }, options);
}

const INIT = { say: { type: 'system', subtype: 'init', session_id: 'first' } };
const lines = (entries) => entries.map((entry) => JSON.stringify(entry)).join('\n');

test.each([
  [429, 'Slow down.', 'transient', 'down', undefined],
  [429, 'You exceeded your current quota. Please retry in 31.5s.', 'transient', 'down', 31_500],
  [429, 'Your quota will reset after 1h2m3s.', 'fatal', 'quota', 3_723_000],
  [429, 'Please try again in 20ms.', 'transient', 'down', 20],
  [429, '{"code":"insufficient_quota"}', 'fatal', 'quota', undefined],
  [402, 'Pay.', 'fatal', 'quota', undefined],
  [400, 'The prompt said "insufficient_quota".', 'other', undefined, undefined],
])('a request refused with %i and "%s" is %s', (status, message, errorClass, kind, wait) => {
  const error = errorOfRequest(status, message);
  expect([error.class, error.outage?.kind]).toEqual([errorClass, kind]);
  expect(error.outage?.resetsAt).toEqual(wait && expect.closeTo(Date.now() + wait, -3));
});

describe('claude', () => {
  const limit = (rest) => ({
    type: 'rate_limit_event',
    rate_limit_info: { status: 'rejected', rateLimitType: 'five_hour', resetsAt: 50, ...rest },
  });
  const reached = { api_error: 'usage_limit_reached', api_error_params: { rate_limit_info: { resetsAt: 70 } } };

  test.each([
    [429, { type: 'assistant', error: 'rate_limit', ...reached }, { kind: 'quota', resetsAt: 70_000 }],
    [429, limit(), { kind: 'quota', resetsAt: 50_000 }],
    [429, limit({ isUsingOverage: true }), { kind: 'down' }],
    [529, limit({ isUsingOverage: true }), { kind: 'down' }],
    [400, { type: 'assistant', error: 'billing_error' }, { kind: 'quota' }],
  ])('a %i after %j is the outage %j', async (api_error_status, say, outage) => {
    const result = await take(sandbox(), 'claude', [INIT, { say }, claudeResult({ is_error: true, api_error_status })]);
    expect([result.outage, result.error.class]).toEqual([outage, outage.kind === 'quota' ? 'fatal' : 'transient']);
  });

  const said = (id, text, stop_reason) => ({
    say: { type: 'assistant', message: { id, stop_reason, content: [{ type: 'text', text }] } },
  });

  test('joins the parts of its last reply, and no earlier words', async () => {
    const earlier = [said('a', 'Let me', 'max_tokens'), said('b', ' look.', 'tool_use')];
    const parts = [said('c', 'One, ', 'max_tokens'), said('d', 'two, ', 'max_tokens'), said('e', 'three.', 'end_turn')];
    const result = await take(sandbox(), 'claude', [...earlier, ...parts, claudeResult({ result: 'three.' })]);
    expect(result.text).toBe('One, two, three.');
  });

  test('keeps the digits of a long number in structured output', async () => {
    const written = '{"id":1234567890123456789}';
    const steps = [
      { say: { type: 'stream_event', event: { delta: { partial_json: written } } } },
      { say: { type: 'assistant', message: { content: [{ type: 'tool_use', name: 'StructuredOutput' }] } } },
      claudeResult({ structured_output: JSON.parse(written) }),
    ];
    expect((await take(sandbox(), 'claude', steps)).text).toBe(written);
  });

  test('fails when its last part is cut too', async () => {
    const { error } = await take(sandbox(), 'claude', [claudeResult({ stop_reason: 'max_tokens' })]);
    expect(error?.message).toContain('cut off');
  });

  test.each([
    [{ totals: { inputTokens: 100, outputTokens: 10, costUsd: 0 } }, 50],
    [{ totals: { costUsd: 0 } }, 11],
  ])('counts tokens on from the conversation %j', async (state, inputTokens) => {
    const modelUsage = { main: { inputTokens: 120 }, helper: { inputTokens: 10, cacheReadInputTokens: 20 } };
    const session = { provider: 'agent', state: { id: 'first', ...state } };
    const { usage } = await take(sandbox(), 'claude', [claudeResult({ modelUsage })], { session });
    expect(usage.inputTokens).toBe(inputTokens);
  });

  test('drops a conversation that is rejected before any work, and keeps one in which a tool ran', async () => {
    const rejected = claudeResult({ is_error: true, api_error_status: 400 });
    const call = { say: { type: 'assistant', message: { content: [{ type: 'tool_use', id: 't', name: 'Bash' }] } } };
    const { session } = await take(sandbox(), 'claude', [INIT, call, { exit: 1 }]);
    expect(session.state.id).toBe('first');
    const again = await take(sandbox(), 'claude', [INIT, rejected], { unfinished: session });
    expect([again.session, again.agentSession.id]).toEqual([undefined, 'first']);
  });
});

test('a line separator in a message does not end its line, in either direction', async () => {
  const box = sandbox();
  const odd = 'a\u2028b\u2029c@';
  const line = JSON.stringify(claudeResult({ result: odd }).say).replace('{', '{\r');
  const result = await take(box, 'claude', [{ drain: 1, raw: `${line}\n` }], { prompt: odd });
  expect(result.text).toBe(odd);
  expect(box.read('input.txt')).toContain(String.raw`a\u2028b\u2029c@`);
});

describe('an ACP agent', () => {
  const chunk = (text, _meta) => ({
    say: {
      method: 'session/update',
      params: { update: { sessionUpdate: 'agent_message_chunk', content: { text }, _meta } },
    },
  });
  const turnOf = (...chunks) => [
    { read: 1, result: { protocolVersion: 1 } },
    { read: 1, result: { sessionId: 's' } },
    { read: 1 },
    ...chunks,
    { result: { stopReason: 'end_turn' } },
  ];

  test('that starts its reply again gives the second alone', async () => {
    const result = await take(sandbox(), 'gemini', turnOf(chunk('Half of'), chunk('All of it.', { reset: true })));
    expect(result.text).toBe('All of it.');
  });

  test.each([
    [['Info: Hello', 'One, ', 'two.'], 'stop', /^One, two\.$/],
    [['One, ', 'Info: Retrying', 'One, ', 'two.'], 'stop', /cut off/],
    [['One, ', 'two.'], 'length', /cut off/],
  ])('copilot, after a cut, streams %j and ends with %s', async (chunks, last, expected) => {
    const box = sandbox();
    const usages = ['length', last].map((finishReason) => ({
      type: 'session.usage_record',
      data: { usage: { finishReason } },
    }));
    const events = [{ type: 'user.message' }, ...usages, { type: 'assistant.message', data: { content: 'two.' } }];
    box.write('../.copilot/session-state/s/events.jsonl', lines(events));
    const { error, text } = await take(box, 'copilot', turnOf(...chunks.map((text) => chunk(text))));
    expect(error?.message ?? text).toMatch(expected);
  });
});
