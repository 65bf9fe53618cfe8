import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '../../src/app/open.ts';
import { notifyTriggerFailed } from '../../src/notify/queue.ts';
import { findPlace } from '../../src/workspace/place.ts';
import { inStore } from '../faults/support.ts';
import { eventually, serve } from '../server/support.ts';
import { inProcess } from '../support/in-process.ts';
import { receiver } from '../support/receiver.ts';
import { linearFlow, sandbox, TRICKY } from '../support/sandbox.ts';

const ASK = [{ id: 'ask', approval: 'Ship it?' }];
const configure = (box, notify, more = {}) => box.write(join(box.home, 'config.json'), { notify, ...more });
const pending = (box) => inStore(box.home, ({ db }) => db.all('SELECT id FROM outbox').length);

/** Also fakes the date, which only `later` moves. */
function quietBox() {
  const box = inProcess();
  const stderr = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  vi.useFakeTimers({ toFake: ['Date'] });
  onTestFinished(() => {
    stderr.mockRestore();
    vi.useRealTimers();
  });
  const { runs } = box.open();
  return {
    ...box,
    warnings: () => stderr.mock.calls.join(''),
    later(ms) {
      vi.advanceTimersByTime(ms);
      return runs.sendNotifications();
    },
  };
}

test('each entry gets the events of its `on`, from graphs, flows and children', async () => {
  const box = inProcess();
  const { url, bodies } = await receiver();
  const ends = { type: 'webhook', url: `${url}/ends`, on: ['succeeded', 'cancelled'] };
  configure(box, [{ type: 'webhook', url: `${url}/default` }, ends], { publicUrl: 'https://box.example' });
  box.save(linearFlow('child', [{ id: 'gate', type: 'gate', config: { message: 'In a child?' } }]));
  const parent = await box.run([{ id: 'call', workflow: 'child' }]);
  await box.approve(parent);
  await box.reject(await box.run(ASK));
  await box.run(ASK, { labels: { eval: 'a trial' } });
  const failed = await box.run([{ id: 'a', bash: 'echo the cause >&2; exit 3' }]);

  expect(bodies('/ends').map(({ event }) => event)).toEqual(['succeeded', 'cancelled']);
  expect(bodies('/default')).toMatchObject([
    { event: 'waiting', message: 'In a child?', gate: parent.waiting[0].node, run: { id: parent.id } },
    { event: 'waiting', message: 'Ship it?', title: 'main is waiting at ask' },
    { event: 'failed', message: expect.stringContaining('the cause'), link: `https://box.example/runs/${failed.id}` },
  ]);
  expect(pending(box)).toBe(0);
});

test('only the target that failed is tried again: with the same message, ever more slowly, for a day', async () => {
  const box = quietBox();
  const [good, bad] = [await receiver(), await receiver(() => 503)];
  configure(
    box,
    [good, bad].map(({ url }) => ({ type: 'webhook', url: `${url}/hidden-path` })),
  );
  const run = await box.run(ASK);
  expect([run.status, box.warnings()]).toEqual(['paused', expect.stringMatching(/entry 2.*answered 503/)]);
  expect(box.warnings()).not.toContain('hidden-path');
  await box.approve(run);

  const start = Date.now();
  const waits = [];
  let pass = await box.later(0);
  expect(bad.requests).toHaveLength(1);
  while (pass.next) {
    waits.push((Date.parse(pass.next) - Date.now()) / 1000);
    pass = await box.later(waits.at(-1) * 1000);
  }
  expect([waits.slice(0, 4), waits.at(-1)]).toEqual([[2, 4, 8, 16], 900]);
  expect(Math.floor((Date.now() - start) / 3_600_000)).toBe(24);
  expect(pass.problems).toEqual([expect.stringContaining('given up')]);
  expect([good.requests.length, bad.requests.length]).toEqual([1, waits.length]);
  expect(new Set(bad.requests.map(({ headers, body }) => headers['webhook-id'] + body)).size).toBe(1);
});

test.each(['60', 'Fri, 01 Jan 2027 00:01:00 GMT', 'Fri Jan  1 00:01:00 2027'])(
  'Retry-After: %s is kept, 410 ends the attempts, and a redirect is not followed',
  async (after) => {
    const box = quietBox();
    vi.setSystemTime(new Date('2027-01-01T00:00Z'));
    const replies = { '/slow': [429, { 'retry-after': after }], '/gone': 410, '/moved': [307, { location: '/there' }] };
    const { url, requests } = await receiver(({ path }) => replies[path]);
    configure(
      box,
      Object.keys(replies).map((path) => ({ type: 'slack', url: url + path })),
    );
    await box.run(ASK);
    await box.later(59_000);
    expect(requests).toHaveLength(3);
    await box.later(1000);
    expect(
      requests
        .slice(3)
        .map(({ path }) => path)
        .sort(),
    ).toEqual(['/moved', '/slow']);
  },
);

test('a retry goes to the mended address, after a clock that was set back, and after its run was pruned', async () => {
  const box = quietBox();
  const { url, bodies } = await receiver();
  configure(box, [{ type: 'webhook', urlSecret: 'HOOK_URL' }]);
  const { id } = await box.run([{ id: 'a', bash: 'exit 1' }]);
  expect(box.warnings()).toContain('The secret HOOK_URL is missing');
  await box.open().runs.prune({ run: id });
  configure(box, [{ type: 'webhook', urlSecret: 'HOOK_URL' }], { secrets: { HOOK_URL: { command: `echo ${url}` } } });
  vi.setSystemTime(Date.now() - 3_600_000);
  expect(await box.later(0)).toEqual({ next: null, problems: [] });
  expect(bodies()).toMatchObject([{ event: 'failed', run: { id } }]);
});

test("a listed command has the message as data and is retried, and a lone one's failure is final", async () => {
  const box = quietBox();
  const command =
    'cat > input; printf "%s|" "$TRAMLINE_EVENT" "$TRAMLINE_GATE" "$TRAMLINE_MESSAGE" "$TRAMLINE_LINK" > env; test -e ok';
  configure(box, [{ type: 'command', command }]);
  const { id } = await box.run([{ id: 'ask', approval: '$ARGUMENTS' }], { arguments: TRICKY });
  const link = `http://127.0.0.1:7420/runs/${id}`;
  expect(box.read('env')).toBe(`waiting|ask|${TRICKY}|${link}|`);
  expect(JSON.parse(box.read('input'))).toMatchObject({ id, status: 'paused', event: 'waiting', link });
  expect([box.exists('hacked'), pending(box)]).toEqual([false, 1]);
  box.write('ok', '');
  await box.later(2000);
  expect(pending(box)).toBe(0);

  configure(box, 'cat > input; exit 4');
  await box.run(ASK);
  expect([box.warnings(), pending(box)]).toEqual([
    expect.stringContaining('The notify command failed: It ended with code 4.'),
    0,
  ]);
  expect(JSON.parse(box.read('input'))).not.toHaveProperty('link');
});

test("a trigger's failure is sent, masked, unless its transaction is rolled back", async () => {
  const box = sandbox({ GH_TOKEN: 'ghp_0123456789' });
  const { url, bodies } = await receiver();
  configure(box, [{ type: 'webhook', url }]);
  const core = openCore(findPlace(box.dir, box.env));
  onTestFinished(() => core.backend.close());
  const trigger = { workflow: 'w', name: 'labelled', project: box.dir };
  let sent = Promise.resolve();
  const rolledBack = () => {
    sent = notifyTriggerFailed(core, trigger, 'Never happened.');
    throw new Error('rolled back');
  };
  expect(() => core.store.db.transaction(rolledBack)).toThrow('rolled back');
  await sent;
  await notifyTriggerFailed(core, trigger, 'Bad credentials: ghp_0123456789');
  const link = 'http://127.0.0.1:7420/triggers';
  expect(bodies()).toMatchObject([
    { event: 'trigger-failed', run: null, trigger, link, message: 'Bad credentials: ***' },
  ]);
});

test('what a killed process had committed is sent by one `wake` of two, and not while it lives', async () => {
  const box = sandbox();
  const { url, requests } = await receiver((_, count) => count > 1 && 200);
  configure(box, [{ type: 'ntfy', url }]);
  const child = box.spawn('run', box.save(ASK));
  await eventually(() => requests.length).toBe(1);
  await box.json(0, 'wake');
  expect(requests).toHaveLength(1);
  child.kill('SIGKILL');
  await child.done;
  await Promise.all([box.json(0, 'wake'), box.json(0, 'wake')]);
  expect([requests.length, pending(box)]).toEqual([2, 0]);
});

test("`serve` retries another process's notification, whose link has the server's public URL", async () => {
  const box = sandbox();
  const { url, bodies } = await receiver((_, count) => (count === 1 ? 500 : 204));
  configure(box, [{ type: 'webhook', url }], { publicUrl: 'https://config.example' });
  await serve(box, 0, '--public-url', 'https://flag.example');
  const { id } = await box.run(3, ASK);
  await eventually(() => bodies().map(({ link }) => link)).toEqual(Array(2).fill(`https://flag.example/runs/${id}`));
});

test('a receiver that hangs holds up neither the recovery of a run nor a look at it', async () => {
  const box = sandbox();
  const { url, requests } = await receiver(() => undefined);
  configure(box, [{ type: 'ntfy', url }]);
  const child = box.spawn('run', box.save([{ id: 'a', bash: 'touch began; sleep 60' }]));
  await eventually(() => box.exists('began')).toBe(true);
  child.kill('SIGKILL');
  await child.done;
  const server = await serve(box);
  expect(await server.get('/runs')).toMatchObject([{ status: 'failed' }]);
  await eventually(() => requests.map(({ body }) => body)).toEqual([expect.stringContaining('interrupted')]);
  expect(server.child.seen.stderr).not.toContain('did not answer');
});
