import { expect, test, vi } from 'vitest';
import { takePlace } from '../../src/quota/queue.ts';
import { addSpending, overDailyLimit } from '../../src/quota/spending.ts';
import { inProcess } from '../support/in-process.ts';
import { EXECUTABLE, nodeOf, sandbox } from '../support/sandbox.ts';
import { DONE, useProviders } from './providers.ts';

const COSTLY = { ...DONE, usage: { prompt_tokens: 5, completion_tokens: 2, cost: 0.6 } };
const PROMPT = { id: 'a', prompt: 'Hi' };

test('places go in order of arrival, for each provider, and one who gives up leaves the queue', async () => {
  const { home } = sandbox();
  const order = [];
  const join = (name, provider = 'one', signal = new AbortController().signal) =>
    takePlace(home, { provider, limit: 2, env: {}, signal, onQueued() {} }).then((place) => order.push(name) && place);
  const giveUp = new AbortController();
  const [a, b, c, d, e] = [join('a'), join('b'), join('c', 'one', giveUp.signal), join('d'), join('e')];
  (await join('other', 'two')).leave();
  giveUp.abort('no');
  await expect(c).rejects.toBe('no');
  expect(order).toEqual(['a', 'b', 'other']);
  (await b).leave();
  await d;
  expect(order.slice(3)).toEqual(['d']);
  for (const place of [a, d, e]) (await place).leave();
});

test('a turn queues behind another process, past its timeouts, until that one is killed', async () => {
  const box = sandbox();
  const { counts } = await useProviders(box, { first: [{ text: 'Half', end: 'stall' }, DONE] }, { maxConcurrent: 1 });
  const holder = box.spawn('run', box.save([PROMPT]));
  await vi.waitFor(() => expect(counts()).toEqual([1]), 30_000);
  const node = { ...PROMPT, timeout: 2000, idle_timeout: 2000, retry: { max_attempts: 0 } };
  const queued = box.spawn('run', box.save({ name: 'next', nodes: [node] }));
  await vi.waitFor(() => expect(queued.seen.stdout + queued.seen.stderr).toContain('in the queue'), 30_000);
  await new Promise((resolve) => setTimeout(resolve, 2100));
  expect(counts()).toEqual([1]);
  holder.kill('SIGKILL');
  expect((await queued.done).code).toBe(0);
});

test('a cancel ends a turn that is in the queue', async () => {
  const box = inProcess();
  const { counts } = await useProviders(box, { first: [{ text: 'Half', end: 'stall' }] }, { maxConcurrent: 1 });
  const { runs } = box.open();
  const run = await runs.start(box.save([PROMPT, { ...PROMPT, id: 'b' }]));
  await vi.waitFor(() => expect(counts()).toEqual([1]), 30_000);
  await runs.cancel(run.id);
  await run.settled();
  expect([(await runs.record(run.id)).status, counts()]).toEqual(['cancelled', [1]]);
});

test('a run that an agent starts takes turns in the place of that agent', async () => {
  const box = inProcess();
  const inner = box.save({ name: 'inner', nodes: [PROMPT] });
  const start = { tool: 'Bash', input: { command: `node '${EXECUTABLE}' run '${inner}'` } };
  const { counts } = await useProviders(box, { first: [start, DONE] }, { maxConcurrent: 1 });
  expect([(await box.run([PROMPT])).status, counts()]).toEqual(['succeeded', [3]]);
});

test('the daily limit counts every run, pruned or not, and is read as it is now', async () => {
  const box = sandbox();
  const { counts, configure } = await useProviders(box, { first: [COSTLY] });
  await box.json(0, 'prune', (await box.run(0, [PROMPT])).id);
  configure({ floor: { maxCostUsdPerDay: 1 } });
  const run = await box.run(1, [PROMPT, { ...PROMPT, id: 'b', depends_on: ['a'] }]);
  expect([nodeOf(run, 'b').error, counts()]).toEqual([expect.stringMatching(/\$1\.2 today.*allows \$1\./), [2]]);
  const { sleeping } = await box.run(3, { name: 'waits', nodes: [{ ...PROMPT, on_quota: 'wait' }] }, '--no-wait');
  expect(sleeping).toMatchObject([{ reason: 'quota', until: expect.stringMatching(/:00\.000Z$/) }]);
  configure({ floor: { maxCostUsdPerDay: 2 } });
  await box.json(0, 'resume', run.id);
});

test('a day ends at midnight', () => {
  const { home } = sandbox();
  const [evening, midnight] = [new Date(2030, 11, 31, 23, 59), new Date(2031, 0, 1)];
  addSpending(home, 1, evening);
  expect([overDailyLimit(home, 1, evening)?.resetsAt, overDailyLimit(home, 1, midnight)]).toEqual([
    +midnight,
    undefined,
  ]);
});

test.each([
  [{ providers: { claude: { maxConcurrent: 0 } } }, /maxConcurrent: expected 1 or more/],
  [{ floor: { maxCostUsdPerDay: '5' } }, /maxCostUsdPerDay: expected number/],
  [{ maxCostUsdPerDay: 5 }, /belongs inside "floor"/],
])('the config %j is refused', async (config, message) => {
  const box = inProcess();
  box.write(`${box.home}/config.json`, config);
  await expect(box.run([{ id: 'a', bash: 'true' }])).rejects.toThrow(message);
});
