// The service's triggers. It reads /proc, so it needs Linux. With names, only those parts: node bench/triggers.mjs latency idle
import { spawn } from 'node:child_process';
import { createHmac } from 'node:crypto';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { EXECUTABLE, median, report } from './support.mjs';

const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const agent = new Agent({ keepAlive: true });
const HOOK = { webhook: { verify: 'github', secret: 'HOOK' } };
const now = () => performance.timeOrigin + performance.now();

async function timed(work) {
  const began = now();
  await work();
  return now() - began;
}

/** Enables a workflow in a home of its own, and gives `work` its service. */
async function serving(workflow, work) {
  const cwd = mkdtempSync(join(root, 'project-'));
  mkdirSync(join(cwd, '.tramline/workflows'), { recursive: true });
  writeFileSync(join(cwd, '.tramline/workflows/w.yaml'), JSON.stringify({ name: 'w', ...workflow }));
  const env = {
    PATH: '/usr/bin:/bin',
    HOME: root,
    TRAMLINE_HOME: join(cwd, 'home'),
    HOOK: 'a-secret-for-the-benchmark',
  };
  const start = (...args) =>
    spawn(process.execPath, [EXECUTABLE, ...args], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  async function cli(...args) {
    const child = start(...args);
    child.stdout.resume();
    if ((await once(child, 'close'))[0] !== 0) throw new Error(`tramline ${args.join(' ')} failed.`);
  }
  await cli('enable', 'w');
  const child = start('serve', '--port', '0', '--json');
  const { url } = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
  let id = 0;
  async function deliver() {
    const body = JSON.stringify({ number: ++id, text: 'words '.repeat(1000) });
    const signature = `sha256=${createHmac('sha256', env.HOOK).update(body).digest('hex')}`;
    const headers = { 'x-github-delivery': id, 'x-hub-signature-256': signature };
    const [response] = await once(
      request(`${url}/hooks/w/h`, { method: 'POST', agent, headers }).end(body),
      'response',
    );
    await once(response.resume(), 'end');
    if (response.statusCode !== 202) throw new Error(`A delivery was answered with ${response.statusCode}.`);
  }
  async function logged(count) {
    for (; ; await sleep(10)) {
      const lines = readFileSync(join(cwd, 'log'), { encoding: 'utf8', flag: 'a+' }).split('\n').slice(0, -1);
      if (lines.length >= count) return lines;
    }
  }
  const proc = (file) => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
  const megabytes = () => Number(/VmRSS:\s+(\d+)/.exec(proc('status'))[1]) / 1024;
  const workedMs = () =>
    readdirSync(`/proc/${child.pid}/task`).reduce(
      (sum, task) => sum + Number.parseInt(proc(`task/${task}/schedstat`), 10) / 1e6,
      0,
    );
  try {
    await work({ cwd, cli, deliver, logged, megabytes, workedMs });
  } finally {
    child.kill();
    await once(child, 'exit');
  }
}

const PARTS = {
  latency: () =>
    serving(
      { triggers: { h: HOOK }, nodes: [{ id: 'a', bash: 'echo $EPOCHREALTIME >> log' }] },
      async ({ cli, deliver, logged }) => {
        const [waits, statuses] = [[], []];
        for (let count = 1; count <= 100; count++) {
          const sent = now();
          await deliver();
          waits.push((await logged(count)).at(-1) * 1000 - sent);
          await sleep(20);
          if (count % 10 === 0) statuses.push(await timed(() => cli('status')));
        }
        const [wait, status] = [waits.toSorted((a, b) => a - b)[94], median(statuses)];
        report(
          'Delivery to first node, 95th percentile, to status',
          wait / status,
          1,
          `${wait.toFixed(1)} ms, ${status.toFixed(0)} ms`,
        );
      },
    ),

  // The first run pauses, so the others stay in the queue.
  storing: () =>
    serving(
      { triggers: { h: { ...HOOK, overlap: 'queue' } }, nodes: [{ id: 'g', approval: 'Go?' }] },
      async ({ cwd, deliver }) => {
        const db = new DatabaseSync(join(cwd, 'bare.db'));
        db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (body TEXT)');
        const insert = db.prepare('INSERT INTO rows VALUES (?)');
        let [stored, bare] = [0, 0];
        for (let round = 0; round < 10; round++) {
          for (let count = 0; count < 100; count++) stored += await timed(deliver);
          for (let count = 0; count < 100; count++) bare += await timed(() => insert.run('a row'));
        }
        db.close();
        report(
          'Storing 1,000 deliveries, to 1,000 bare commits',
          stored / bare,
          10,
          `${stored.toFixed(0)} ms, ${bare.toFixed(0)} ms`,
        );
      },
    ),

  idle() {
    const hour = (new Date().getUTCHours() + 12) % 24;
    const triggers = Object.fromEntries(
      Array.from({ length: 100 }, (_, n) => [`t${n}`, { cron: `${n % 60} ${hour} * * *`, timezone: 'UTC' }]),
    );
    return serving({ triggers, nodes: [{ id: 'a', bash: 'true' }] }, async ({ megabytes, workedMs }) => {
      await sleep(15_000);
      const before = workedMs();
      await sleep(30_000);
      report('Idle with 100 cron triggers: % of a core', (workedMs() - before) / 300, 0.5);
      report('Idle with 100 cron triggers: MB', megabytes(), 120);
    });
  },

  memory: () =>
    serving(
      { triggers: { h: HOOK }, nodes: [{ id: 'a', bash: 'echo >> log' }] },
      async ({ deliver, logged, megabytes }) => {
        const sizes = [];
        for (let done = 500; done <= 5000; done += 500) {
          for (let count = 0; count < 500; count++) await deliver();
          await logged(done);
          sizes.push(megabytes());
        }
        report(
          'Memory after 5,000 runs, to after 500',
          sizes.at(-1) / sizes[0],
          1.2,
          `${sizes.map(Math.round).join(' ')} MB`,
        );
      },
    ),
};

try {
  for (const name of process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS)) await PARTS[name]();
} finally {
  agent.destroy();
  rmSync(root, { recursive: true, force: true });
}
