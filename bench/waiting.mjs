// Sleeping runs, and waking them. With names, only those parts: node bench/waiting.mjs idle latency together
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { EXECUTABLE, median, report } from './support.mjs';

const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const servers = new Set();
const IDLE_SECONDS = Number(process.env.IDLE_SECONDS ?? 25);
const SAMPLES = 20;

const slowest = (values) => values.toSorted((a, b) => a - b)[Math.ceil(values.length * 0.95) - 1];
const ms = (value) => `${value.toFixed(value < 10 ? 1 : 0)} ms`;

/** A project and a home of its own, whose workflow `main` waits and then prints the time, for which it needs bash 5. */
function project(wait) {
  const cwd = mkdtempSync(join(root, 'project-'));
  const nodes = [
    { id: 'wait', wait },
    { id: 'next', depends_on: ['wait'], bash: 'echo $EPOCHREALTIME' },
  ];
  mkdirSync(join(cwd, '.tramline/workflows'), { recursive: true });
  writeFileSync(join(cwd, '.tramline/workflows/main.yaml'), JSON.stringify({ name: 'main', nodes }));
  const home = join(cwd, 'home');
  const options = { cwd, env: { PATH: '/usr/bin:/bin', HOME: root, TRAMLINE_HOME: home }, maxBuffer: 2 ** 26 };
  const cli = (...args) => JSON.parse(spawnSync(process.execPath, [EXECUTABLE, ...args, '--json'], options).stdout);
  return { home, options, cli };
}

/** Starting so many would take an hour, so the rows of one real run are copied. */
function asleep(count, wait) {
  const made = project(wait);
  made.cli('run', 'main', '--no-wait');
  const db = new DatabaseSync(join(made.home, 'tramline.db'));
  db.exec(`WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ${count})
    INSERT INTO runs (id, workflow, project, status, epoch, setup)
      SELECT lower(hex(randomblob(8))), workflow, project, status, epoch, setup FROM runs, copies WHERE number = 1`);
  for (const table of ['definitions', 'events', 'scopes', 'nodes', 'asks', 'alarms']) {
    const columns = db.prepare(`SELECT name FROM pragma_table_info('${table}') WHERE name != 'run'`).all();
    const names = columns.map(({ name }) => `copied.${name}`);
    db.exec(`INSERT INTO ${table} SELECT number, ${names} FROM runs, ${table} copied WHERE run = 1 AND number > 1`);
  }
  db.exec('PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
  return made;
}

async function serve({ options }) {
  const began = performance.now();
  const stdio = ['ignore', 'pipe', 'inherit'];
  const child = spawn(process.execPath, [EXECUTABLE, 'serve', '--port', '0', '--json'], { ...options, stdio });
  const { url, token } = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
  async function api(path, body) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const request = { method: body ? 'POST' : 'GET', body: JSON.stringify(body), headers };
    const response = await fetch(`${url}/api${path}`, request);
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  const stop = () => servers.delete(stop) && child.kill() && once(child, 'exit');
  servers.add(stop);
  return { pid: child.pid, startMs: performance.now() - began, api, stop };
}

/** Milliseconds on a processor, over all threads. Linux alone counts them this finely. */
function processorMs(pid) {
  const used = (thread) => Number(readFileSync(`/proc/${pid}/task/${thread}/schedstat`, 'utf8').split(' ')[0]);
  return readdirSync(`/proc/${pid}/task`).reduce((sum, thread) => sum + used(thread), 0) / 1e6;
}

const megabytes = (pid) => Number(execFileSync('ps', ['-o', 'rss=', '-p', String(pid)])) / 1024;

const parts = {
  async idle() {
    const homes = [10, 10_000].map((count) => asleep(count, '30d'));
    const starts = [[], []];
    for (let round = 0; round < 14; round++) {
      const server = await serve(homes[round % 2]);
      starts[round % 2].push(server.startMs);
      await server.stop();
    }
    const compare = (what, [few, many], show) =>
      report(`serve, 10,000 sleeping / 10: ${what}`, many / few, 1.2, `(${show(few)}, ${show(many)})`);
    compare('start-up', starts.map(median), ms);
    // So little is used that chance decides one reading, so several servers of each size idle side by side.
    const sides = [[], []];
    for (let round = 0; round < 6; round++) sides[round % 2].push((await serve(homes[round % 2])).pid);
    await sleep(2000);
    const before = sides.map((pids) => pids.map(processorMs));
    await sleep(IDLE_SECONDS * 1000);
    const used = sides.map((pids, side) => median(pids.map((pid, at) => processorMs(pid) - before[side][at])));
    compare(`processor in ${IDLE_SECONDS} s`, used, ms);
    const sizes = sides.map((pids) => median(pids.map(megabytes)));
    compare('memory', sizes, (size) => `${size.toFixed(0)} MB`);
    await Promise.all([...servers].map((stop) => stop()));
  },

  async latency() {
    const [timed, signalled] = [project('400ms'), project({ event: 'go' })];
    const [clock, listener] = [await serve(timed), await serve(signalled)];
    async function nextStart({ api }, id) {
      for (; ; await sleep(50)) {
        const { status, nodes } = await api(`/runs/${id}`);
        if (status === 'succeeded') return Number(nodes[1].output) * 1000;
      }
    }
    const delays = { 'a due time': [], 'a signal over HTTP': [], 'tramline signal': [] };
    const statuses = [];
    for (let round = 0; round < SAMPLES; round++) {
      const { id, sleeping } = timed.cli('run', 'main', '--no-wait');
      await sleep(Date.parse(sleeping[0].until) - Date.now() + 100);
      delays['a due time'].push((await nextStart(clock, id)) - Date.parse(sleeping[0].until));
      const senders = {
        'a signal over HTTP': (run) => listener.api(`/runs/${run}/signal`, { event: 'go' }),
        'tramline signal': (run) => signalled.cli('signal', run, 'go'),
      };
      for (const [how, send] of Object.entries(senders)) {
        const run = await listener.api('/runs', { workflow: 'main' });
        const sent = Date.now();
        await send(run.id);
        delays[how].push((await nextStart(listener, run.id)) - sent);
      }
      const began = performance.now();
      timed.cli('status');
      statuses.push(performance.now() - began);
    }
    const status = median(statuses);
    const beside = (all) => `(${ms(slowest(all))}, status ${ms(status)})`;
    for (const how of ['a due time', 'a signal over HTTP'])
      report(`${how} to the next node, p95 / status`, slowest(delays[how]) / status, 1, beside(delays[how]));
    // The command starts Node, as `status` does, so it cannot be held to less.
    const command = delays['tramline signal'];
    console.log(`typing tramline signal to the next node, p95 / status: ${(slowest(command) / status).toFixed(2)}`);
    await Promise.all([clock.stop(), listener.stop()]);
  },

  async together() {
    const times = [];
    for (const count of [100, 1000]) {
      const { cli } = asleep(count, '1s');
      await sleep(1000);
      const began = performance.now();
      const { woken } = cli('wake');
      times.push(performance.now() - began);
      const done = cli('status', '--status', 'succeeded', '--limit', '2000').length;
      if (woken.length !== count || done !== count) throw new Error(`Of ${count}, ${done} succeeded.`);
    }
    report('waking 1,000 due together / 100', times[1] / times[0], 12, `(${times.map(ms).join(', ')})`);
  },
};

try {
  const wanted = process.argv.slice(2);
  for (const name of wanted.length > 0 ? wanted : Object.keys(parts)) await parts[name]();
} finally {
  await Promise.all([...servers].map((stop) => stop()));
  rmSync(root, { recursive: true, force: true });
}
