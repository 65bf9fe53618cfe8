// Two services on one home are killed at random, while all four kinds of trigger fire. In full: npm run soak
import { once } from 'node:events';
import { renameSync } from 'node:fs';
import { createServer } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { serve } from '../server/support.ts';
import { receiver } from '../support/receiver.ts';
import { githubHeaders, project } from './support.ts';

const KILLS = Number(process.env.SOAK_KILLS ?? 6);
/** Of each kind of event, between two kills. */
const EVENTS = 2;

const events = { inputs: { what: '$event.what' } };
const WORKFLOWS = [
  {
    name: 'timed',
    triggers: { cron: { cron: '*/3 * * * * *', overlap: 'allow' }, every: { every: '2s', overlap: 'queue' } },
    nodes: [{ id: 'a', bash: 'sleep 0.05' }],
  },
  {
    name: 'w',
    triggers: {
      p: { poll: 'cat items', every: '300ms', ...events },
      h: { webhook: { verify: 'github', secret: 'HOOK' }, ...events },
    },
    nodes: [
      { id: 'think', prompt: 'Think of $inputs.what', allowed_tools: [] },
      { id: 'ask', depends_on: ['think'], approval: 'Publish?' },
      { id: 'publish', depends_on: ['ask'], irreversible: true, bash: 'echo $TRAMLINE_RUN_ID >> published; sleep 0.1' },
    ],
  },
];

/** A model whose quota is spent, for a second, at every fifth request. */
async function model() {
  const counts = { requests: 0, spent: 0 };
  const server = createServer(async (request, response) => {
    await request.toArray().catch(() => {});
    if (++counts.requests % 5 === 1) {
      counts.spent++;
      const error = { message: 'The quota is spent.', type: 'insufficient_quota', code: 'insufficient_quota' };
      return response
        .writeHead(429, { 'content-type': 'application/json', 'retry-after': '1' })
        .end(JSON.stringify({ error }));
    }
    const chunk = {
      id: 'r',
      created: 1,
      model: 'm',
      choices: [{ index: 0, delta: { content: 'Done.' }, finish_reason: 'stop' }],
    };
    response
      .writeHead(200, { 'content-type': 'text/event-stream' })
      .end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return { counts, baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
}

const repeated = (list) => list.filter((one, at) => list.indexOf(one) !== at);

test('each occasion has one run, which ends or waits for a person, and is told of', {
  timeout: 120_000 + KILLS * 5000,
}, async () => {
  const dice = fc.sample(fc.noBias(fc.nat(999)), { seed: Number(process.env.SOAK_SEED ?? 1), numRuns: KILLS * 3 });
  const box = project();
  const { counts, baseUrl } = await model();
  const [tried, arrived] = [new Set(), new Set()];
  // It refuses the first try of every third notification.
  const { url } = await receiver(({ headers, body }) => {
    if (!tried.has(headers['webhook-id']) && tried.add(headers['webhook-id']).size % 3 === 0) return 503;
    arrived.add(`${JSON.parse(body).event} ${JSON.parse(body).run?.id}`);
    return 200;
  });
  const notify = [{ type: 'webhook', url, secret: 'HOOK', on: ['waiting', 'failed', 'succeeded'] }];
  box.write(`${box.home}/config.json`, {
    notify,
    defaultProvider: 'm',
    providers: { m: { type: 'openai-compatible', baseUrl, model: 'm' } },
  });
  box.write('items', []);
  for (const workflow of WORKFLOWS) await box.enable(workflow);
  const servers = [await serve(box), await serve(box)];
  const [items, deliveries, killed] = [[], [], []];

  /** As a sender does, it tries until it has an answer. */
  async function deliver(what, first) {
    const body = JSON.stringify({ what });
    for (let at = first; ; at++) {
      const sent = fetch(`${servers[at % 2].url}/hooks/w/h`, {
        method: 'POST',
        body,
        headers: githubHeaders(what, body),
      });
      const response = await sent.catch(() => sleep(50));
      if (response) return expect([200, 202]).toContain(response.status);
    }
  }

  /** Nine gates in ten are approved. An answer that meets a kill is given again in the next round. */
  async function approve(server) {
    for (const { run, ticket, inputs } of await server.get('/inbox')) {
      const body = JSON.stringify({ ticket });
      if (!inputs.what.endsWith('7')) await server.send(`/api/runs/${run}/approve`, { method: 'POST', body });
    }
  }

  while (killed.length < KILLS) {
    const [which, pause, fate] = dice.splice(0, 3);
    const sending = Array.from({ length: EVENTS }, (_, n) => {
      items.push({ what: `item ${items.length}` });
      const fresh = deliveries[deliveries.push(`delivery ${deliveries.length}`) - 1];
      const again = deliveries[(fate + n) % deliveries.length];
      return sleep((pause * (n + 1)) / EVENTS).then(() => Promise.all([deliver(fresh, which), deliver(again, fate)]));
    });
    renameSync(box.write('items.new', items.slice(-200)), `${box.dir}/items`);
    const approving = approve(servers[fate % 2]).catch(() => {});
    await sleep(pause);
    const victims = fate % 10 === 0 ? [0, 1] : [which % 2];
    for (const at of victims) servers[at].child.kill('SIGKILL');
    killed.push(...victims.map((at) => servers[at]));
    await Promise.all(victims.map(async (at) => servers.splice(at, 1, await serve(box))));
    await Promise.all([...sending, approving]);
  }

  const patiently = (check) => vi.waitFor(check, { timeout: 90_000, interval: 300 });
  const times = await patiently(async () => {
    const all = await Promise.all(
      ['cron', 'every'].map((name) => box.triggers.history('timed', name, { limit: 100_000 })),
    );
    expect(all.flat().filter(({ state }) => state === 'queued')).toEqual([]);
    return all.flat();
  });
  await box.triggers.disable('timed');
  const runs = await patiently(async () => {
    await approve(servers[0]);
    const all = await box.runs.list({ limit: 100_000 });
    expect(all.filter(({ workflow }) => workflow === 'w').length).toBeGreaterThanOrEqual(
      items.length + deliveries.length,
    );
    const records = await Promise.all(
      all.filter(({ status }) => status !== 'succeeded').map(({ id }) => box.runs.record(id)),
    );
    // A kill during the irreversible node leaves its run for a person, and so do three kills in one node.
    const warned = [...killed, ...servers].map(({ child }) => child.seen.stderr).join();
    const isLeft = ({ id, status, interruption, nodes, waiting, inputs }) =>
      status === 'failed'
        ? interruption &&
          (nodes[2]?.attempts > 0 || warned.includes(`${id} is not resumed. It was resumed three times`))
        : waiting.length > 0 && inputs.what.endsWith('7');
    expect(
      records.filter((record) => !isLeft(record)).map(({ id, status, error }) => `${id} ${status} ${error}`),
    ).toEqual([]);
    const unasked = records.flatMap(({ id, nodes }) => (nodes[1]?.attempts ? [] : id));
    const due = all.flatMap(({ id, workflow, status }) => [
      ...(status === 'paused' ? [] : [`${status} ${id}`]),
      ...(workflow === 'w' && !unasked.includes(id) ? [`waiting ${id}`] : []),
    ]);
    expect(due.filter((one) => !arrived.has(one))).toEqual([]);
    return all;
  });

  const keysOf = (name) => runs.flatMap(({ trigger }) => (trigger.name === name ? trigger.key : [])).sort();
  expect(keysOf('h')).toEqual(deliveries.toSorted());
  expect(keysOf('p')).toEqual(items.map((item) => JSON.stringify(item)).sort());
  const timeKeys = [...keysOf('cron'), ...keysOf('every')];
  expect([...repeated(keysOf('cron')), ...repeated(keysOf('every'))]).toEqual([]);
  expect(times.filter(({ key, reason }) => !timeKeys.includes(key) && !/missed/.test(reason))).toEqual([]);
  const published = box.lines('published');
  const succeeded = runs.filter(({ workflow, status }) => workflow === 'w' && status === 'succeeded');
  expect([repeated(published), succeeded.filter(({ id }) => !published.includes(id))]).toEqual([[], []]);
  expect([counts.spent, succeeded.length, keysOf('cron').length, keysOf('every').length]).not.toContain(0);

  const count = (status) => runs.filter((run) => run.status === status).length;
  const statuses = ['succeeded', 'paused', 'failed'].map((status) => `${count(status)} ${status}`).join(', ');
  console.log(
    `${killed.length} kills, ${runs.length} occasions (${statuses}), ${counts.spent} spent quotas, ${tried.size} notifications`,
  );
});
