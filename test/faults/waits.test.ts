// Waits across processes: kills, and races between a signal, a time, an answer and a cancel.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import { eventually, expectRowsToMatchJournal, inStore, linesOf, open, processesOf, untilExists } from './support.ts';

const NEXT = { id: 'next', depends_on: ['wait'], bash: 'echo "$TRAMLINE_RUN_ID" >> ledger' };

function eventsOf(box, id) {
  return inStore(box.home, (store) => {
    const [run] = store.withPrefix(id);
    expectRowsToMatchJournal(store, run);
    return [...store.journal(run).events()];
  });
}

const ofType = (events, ...types) => events.filter(({ type }) => types.includes(type));

async function asleep(box, nodes) {
  const { runs } = open(box);
  const handle = await runs.start(box.save(nodes));
  await handle.settled({ wait: false });
  return runs.record(handle.id);
}

test('of a signal, a timeout, two wakers and a cancel, one ends the wait', async () => {
  const box = sandbox();
  for (const [timeout, cancels] of [
    ['100ms', false],
    ['600ms', false],
    ['600ms', true],
    ['1h', true],
    ['1h', false],
  ]) {
    const { id, sleeping } = await asleep(box, [{ id: 'wait', wait: { event: 'go' }, timeout }, NEXT]);
    const signal = ['signal', id, 'go', '--id', 'once'];
    const commands = [signal, ['wake'], signal, ['wake'], ...(cancels ? [['cancel', id]] : [])];
    await Promise.all(commands.map((command) => box.cli(...command)));
    const events = eventsOf(box, id);
    const [ended, again] = ofType(events, 'wait.ended');
    const isInTime = ended?.at < Date.parse(sleeping[0].until);
    expect([again, ofType(events, 'run.ended').length]).toEqual([undefined, 1]);
    expect(ofType(events, 'signal.received').length).toBeLessThanOrEqual(1);
    if (ended) expect(ended.by).toBe(isInTime ? 'signal' : 'time');
    if (!cancels) expect(events.at(-1).status).toBe(isInTime ? 'succeeded' : 'failed');
    const ran = linesOf(box, 'ledger').filter((line) => line === id).length;
    expect(cancels && isInTime ? [0, 1] : [isInTime ? 1 : 0]).toContain(ran);
  }
});

test('an answer that races its timeout either counts or is refused, and says which', async () => {
  const box = sandbox();
  for (const timeout of ['50ms', '400ms', '900ms', '1h']) {
    const ask = { message: 'Which?', options: ['given', 'default'], default: 'default', timeout };
    const { id } = await asleep(box, [{ id: 'wait', ask }, NEXT]);
    const answer = () => box.cli('answer', id, '--choose', 'given');
    const [first, second] = await Promise.all([answer(), answer(), box.cli('wake')]);
    await box.cli('wake');
    const { output } = nodeOf(await box.json(0, 'status', id), 'wait');
    const codes = [first.code, second.code].sort();
    expect(codes).toEqual(JSON.parse(output).decision === 'given' ? [0, 2] : [2, 2]);
    expect(ofType(eventsOf(box, id), 'ask.answered', 'wait.ended')).toHaveLength(1);
    expect(linesOf(box, 'ledger').filter((line) => line === id)).toHaveLength(1);
  }
});

test('signals from several processes at once each reach one round of a loop', async () => {
  const box = sandbox();
  const note = { id: 'note', depends_on: ['wait'], env: { N: '$wait.output.payload' }, bash: 'echo $N >> ledger' };
  const nodes = [{ id: 'wait', wait: { event: 'go' } }, note];
  const until_bash = 'test $(wc -l < ledger) = 4';
  const { id } = await asleep(box, [{ id: 'rounds', loop_group: { nodes, until_bash, max_iterations: 9 } }]);
  await Promise.all(['1', '2', '3', '4'].map((n) => box.cli('signal', id, 'go', '--payload', n)));
  const events = eventsOf(box, id);
  expect(events.at(-1).status).toBe('succeeded');
  expect(linesOf(box, 'ledger')).toEqual(ofType(events, 'signal.received').map(({ payload }) => payload.text));
  expect(linesOf(box, 'ledger').sort()).toEqual(['1', '2', '3', '4']);
});

test.each(['SIGKILL', 'SIGTERM'])('%s in the middle of a check leaves the run asleep, and due', async (signal) => {
  const box = sandbox();
  const wait = { until_bash: `echo check >> checks; ${untilExists('go')}`, every: '1h' };
  const engine = box.spawn('run', box.save([{ id: 'wait', wait }, NEXT]));
  await eventually(() => linesOf(box, 'checks')).toHaveLength(1);
  engine.kill(signal);
  await engine.done;
  const [{ id }] = await box.json(0, 'status');
  expect(await box.json(0, 'status', id)).toMatchObject({ status: 'paused', sleeping: [{ reason: 'poll' }] });
  await eventually(() => processesOf(box)).toEqual([]);
  box.write('go', '');
  expect(await box.json(0, 'wake')).toEqual({ woken: [id] });
  expect(linesOf(box, 'ledger')).toEqual([id]);
});

test('a resume after a kill goes on with the timer that was running beside the work', async () => {
  const box = sandbox();
  const nodes = [
    { id: 'wait', wait: '30d' },
    { id: 'work', bash: `touch began; ${untilExists('go')}` },
  ];
  const engine = box.spawn('run', box.save(nodes));
  await eventually(() => box.exists('began')).toBe(true);
  const [{ id }] = await box.json(0, 'status');
  const { sleeping } = await box.json(0, 'status', id);
  engine.kill('SIGKILL');
  await engine.done;
  box.write('go', '');
  expect((await box.json(3, 'resume', id, '--no-wait')).sleeping).toEqual(sleeping);
});

test('serve wakes a run that fell asleep before it started, and one that another process leaves later', async () => {
  const box = sandbox();
  const nodes = [{ id: 'wait', wait: '200ms' }, NEXT];
  const early = await asleep(box, nodes);
  await sleep(200);
  box.spawn('serve', '--port', '0');
  await eventually(() => linesOf(box, 'ledger')).toEqual([early.id]);
  const late = await asleep(box, nodes);
  await eventually(() => linesOf(box, 'ledger')).toEqual([early.id, late.id]);
});
