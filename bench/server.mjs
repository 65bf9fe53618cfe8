// The server and the run page under load. With names, only those parts: node bench/server.mjs list watchers
import { execSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { DatabaseSync } from '@photostructure/sqlite';
import { launchChromium } from '../test/browser/chromium.mjs';
import { EXECUTABLE } from './support.mjs';

const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const cleanups = [];

const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor((values.length - 1) * share)];
const ms = (value) => `${value.toFixed(value < 10 ? 1 : 0)} ms`;

function report(what, ratio, target) {
  console.log(`${what}: ratio ${ratio.toFixed(2)} (target ${target})`);
  if (!(ratio <= target)) process.exitCode = 1;
}

async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/** A server with a project and a home of its own. Each workflow waits at a gate, so that watchers can attach first. */
async function serve(workflows, header = {}) {
  const cwd = mkdtempSync(join(root, 'project-'));
  mkdirSync(join(cwd, '.tramline/workflows'), { recursive: true });
  for (const [name, nodes] of Object.entries(workflows)) {
    const gated = [{ id: 'go', approval: 'Go?' }, ...nodes.map((node) => ({ depends_on: ['go'], ...node }))];
    writeFileSync(
      join(cwd, `.tramline/workflows/${name}.yaml`),
      JSON.stringify({ name, max_parallel: 4, ...header, nodes: gated }),
    );
  }
  const env = { PATH: '/usr/bin:/bin', HOME: root, TRAMLINE_HOME: join(cwd, 'home') };
  const cli = (...args) =>
    spawn(process.execPath, [EXECUTABLE, ...args], { cwd, env, stdio: ['ignore', 'pipe', 'inherit'] });
  const child = cli('serve', '--port', '0', '--json');
  cleanups.push(() => child.kill() && once(child, 'exit'));
  const { url, token } = JSON.parse((await once(createInterface(child.stdout), 'line'))[0]);
  async function api(path, body) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    const response = await fetch(`${url}/api${path}`, {
      method: body ? 'POST' : 'GET',
      body: JSON.stringify(body),
      headers,
    });
    if (!response.ok) throw new Error(await response.text());
    return response.json();
  }
  async function reaches(id, status) {
    for (; ; await sleep(100)) {
      const [run] = await api('/runs?limit=1');
      if (run.status === status) return api(`/runs/${id}?brief=true`);
      if (run.endedAt) throw new Error(`The run ${run.status}: ${run.error}`);
    }
  }
  const paused = async (workflow) => (await reaches((await api('/runs', { workflow })).id, 'paused')).id;
  return { url, token, cwd, home: env.TRAMLINE_HOME, cli, api, reaches, paused };
}

let browser;

/** Opens a run. The page notes when each node turns green, and how long each task over 50 ms holds its main thread. */
async function watch({ url, token }, id, node) {
  browser ??= await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  await page.goto(`${url}/runs/${id}?node=${node}&token=${token}`);
  await page.locator('.station').first().waitFor();
  await sleep(500);
  await page.evaluate(() => {
    Object.assign(window, { seen: {}, tasks: [50] });
    new MutationObserver((changes) => {
      for (const { target } of changes) {
        if (target.matches('.station[data-status="succeeded"]'))
          seen[target.querySelector('button').dataset.node] ??= Date.now();
      }
    }).observe(document.body, { subtree: true, attributeFilter: ['data-status'] });
    new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration))).observe({
      type: 'longtask',
    });
  });
  return page;
}

const chains = (count, width, bash) =>
  Array.from({ length: count }, (_, i) => ({
    id: `n${i}`,
    bash,
    ...(i >= width && { depends_on: [`n${i - width}`] }),
  }));

const parts = {
  async latency() {
    const server = await serve({ chain: chains(30, 1, 'sleep 0.4') });
    const owners = {
      'the server': (id) => server.api(`/runs/${id}/approve`, {}),
      'another process': (id) => server.cli('approve', id).stdout.resume(),
    };
    for (const [owner, approve] of Object.entries(owners)) {
      const id = await server.paused('chain');
      const page = await watch(server, id, 'go');
      await approve(id);
      const { nodes } = await server.reaches(id, 'succeeded');
      await page.waitForFunction(() => seen.n29);
      const seen = await page.evaluate(() => seen);
      const delays = nodes.slice(1).map((node) => seen[node.id] - Date.parse(node.endedAt));
      const [median, slow] = [quantile(delays, 0.5), quantile(delays, 0.95)];
      report(
        `event to page, run by ${owner}: median ${ms(median)}, 95th percentile ${ms(slow)}, against 100 ms`,
        slow / 100,
        1,
      );
      await page.close();
    }
  },

  async list() {
    async function stored(count) {
      const server = await serve({ one: chains(1, 1, 'true') });
      const id = await server.paused('one');
      await server.api(`/runs/${id}/approve`, {});
      await server.reaches(id, 'succeeded');
      // Running so many would take an hour, so the one real run's rows are copied.
      const db = new DatabaseSync(join(server.home, 'tramline.db'));
      db.exec(`PRAGMA busy_timeout = 10000;
        WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < ${count})
        INSERT INTO runs (id, workflow, project, status, epoch, setup)
          SELECT lower(hex(randomblob(16))), workflow, project, status, epoch, setup FROM runs, copies WHERE number = 1;
        INSERT INTO scopes SELECT number, scope, body FROM runs, scopes WHERE run = 1 AND number > 1;
        INSERT INTO nodes SELECT number, scope, node, visit, body FROM runs, nodes WHERE run = 1 AND number > 1;
        PRAGMA wal_checkpoint(TRUNCATE);`);
      db.close();
      if ((await server.api('/runs')).length !== 50) throw new Error('The copied runs are not listed.');
      return server;
    }
    const servers = [await stored(100), await stored(100_000)];
    for (const query of ['', '?status=failed', '?workflow=one&status=succeeded', '?workflow=one&status=failed']) {
      const times = [[], []];
      for (let round = 0; round < 200; round++)
        times[round % 2].push(await timed(() => servers[round % 2].api(`/runs${query}`)));
      const [few, many] = times.map((side) => quantile(side, 0.5));
      report(`GET /api/runs${query}: 100 runs ${ms(few)}, 100,000 runs ${ms(many)}`, many / few, 2);
    }
  },

  async gates() {
    const gates = (count) => Array.from({ length: count }, (_, i) => ({ id: `g${i}`, approval: 'Sure?' }));
    const fanOut = (count) => [
      {
        id: 'each',
        workflow: 'child',
        fan_out: { items: JSON.stringify([...Array(count).keys()]), max_parallel: count },
      },
    ];
    for (const [shape, nodesOf] of [
      ['side by side', gates],
      ['in children', fanOut],
    ]) {
      const sides = [];
      for (const count of [50, 500]) {
        const server = await serve({ main: nodesOf(count), child: [] });
        const id = await server.paused('main');
        await server.api(`/runs/${id}/approve`, {});
        while ((await server.api('/inbox')).length < count) await sleep(100);
        sides.push({ server, id });
      }
      for (const route of ['/inbox', '/runs/ID/explanation']) {
        const times = [[], []];
        for (let round = 0; round < 30; round++) {
          const { server, id } = sides[round % 2];
          times[round % 2].push(await timed(() => server.api(route.replace('ID', id))));
        }
        const [few, many] = times.map((side) => quantile(side, 0.5));
        report(`GET /api${route}, gates ${shape}: 50 ${ms(few)}, 500 ${ms(many)}`, many / few, 12);
      }
    }
  },

  async page() {
    const line = 'a line of a long build log, with enough words in it to be like the real thing';
    const server = await serve({
      wide: chains(500, 20, 'sleep 0.02'),
      loud: [{ id: 'n0', bash: `for i in $(seq 50); do yes '${line}' | head -c 1000000; sleep 0.05; done` }],
    });
    for (const [name, what, ready] of [
      ['wide', '500 nodes', '.station'],
      ['loud', '50 MB log', '[role="log"]'],
    ]) {
      const id = await server.paused(name);
      const page = await watch(server, id, 'n0');
      await server.api(`/runs/${id}/approve`, {});
      await page.getByRole('status', { name: 'Run status' }).getByText('succeeded').waitFor();
      const longest = await page.evaluate(() => Math.max(...tasks));
      const opening = await timed(() => page.reload().then(() => page.locator(ready).first().waitFor()));
      // Input that is answered within 200 ms is what browsers' makers count as responsive.
      report(
        `${what}: opens in ${ms(opening)}; longest task while live at most ${ms(longest)}, against 200 ms`,
        longest / 200,
        1,
      );
      await page.close();
    }
  },

  async diff() {
    const nodes = [
      { id: 'edit', bash: "sed -i 's/price/cost/' src/*.ts" },
      { id: 'look', depends_on: ['edit'], approval: 'Good?' },
    ];
    const server = await serve({ big: nodes }, { checkpoints: true });
    mkdirSync(join(server.cwd, 'src'));
    const line = (_, at) =>
      `export const total${at} = (items: Item[]): number => sum(items, 'price') * ${at}; // cents\n`;
    // Each line is replaced, which makes two in the diff. The first file is large enough to be folded.
    for (let file = 0; file < 300; file++)
      writeFileSync(join(server.cwd, `src/f${file}.ts`), Array.from({ length: file ? 30 : 1030 }, line).join(''));
    const git =
      'git init -q; echo home > .gitignore; git add -A; git -c user.name=b -c user.email=b@b.invalid commit -qm b';
    execSync(git, { cwd: server.cwd });
    const id = await server.paused('big');
    await server.api(`/runs/${id}/approve`, {});
    while ((await server.api('/inbox'))[0]?.id !== 'look') await sleep(100);

    const page = await watch(server, id, 'go');
    await page.addInitScript(() => {
      window.tasks = [50];
      new PerformanceObserver((list) => tasks.push(...list.getEntries().map((task) => task.duration))).observe({
        type: 'longtask',
      });
    });
    // Playwright finds a role by walking the whole page, in the page's own tasks, so these are plain selectors.
    const steps = {
      opening: () => page.reload().then(() => page.locator('.diff-line').first().waitFor()),
      unfolding: () => page.locator('.diff-note button').click(),
      scrolling: () =>
        page.evaluate(async () => {
          const files = document.querySelector('.diff-files');
          for (; files.scrollTop + files.clientHeight < files.scrollHeight - 1; files.scrollTop += 1200)
            await new Promise((later) => setTimeout(later, 40));
        }),
      commenting: async () => {
        await page.locator('.diff-file:last-child [data-arrows]').last().click();
        await page.locator('.line-comment textarea').pressSequentially('Why was this changed?');
      },
      'side by side': async () => {
        await page.locator('.diff-tools .segments button').last().click();
        await page.locator('.diff-split').first().waitFor({ state: 'attached' });
      },
    };
    const longest = [];
    for (const [name, step] of Object.entries(steps)) {
      await step();
      await sleep(1000);
      longest.push([name, await page.evaluate(() => Math.max(50, ...tasks.splice(0)))]);
    }
    const each = longest.map(([name, took]) => `${name} ${ms(took)}`).join(', ');
    report(
      `a diff of ${await page.locator('.diff-tools > span').textContent()}: longest task at most ${each}, against 200 ms`,
      Math.max(...longest.map(([, took]) => took)) / 200,
      1,
    );
    await page.close();
  },

  async watchers() {
    const server = await serve({ busy: chains(400, 1, 'seq 3000') });
    const { port, host } = new URL(server.url);
    async function run(count) {
      const id = await server.paused('busy');
      const request = `GET /api/runs/${id}/events HTTP/1.1\r\nHost: ${host}\r\nAuthorization: Bearer ${server.token}\r\n\r\n`;
      const sockets = Array.from({ length: count }, () => connect(port, '127.0.0.1').on('error', () => {}));
      for (const socket of sockets) socket.write(request);
      await sleep(200);
      for (const socket of sockets.slice(count / 2)) socket.destroy();
      await server.api(`/runs/${id}/approve`, {});
      const { nodes, endedAt } = await server.reaches(id, 'succeeded');
      for (const socket of sockets) socket.destroy();
      return Date.parse(endedAt) - Date.parse(nodes[0].endedAt);
    }
    const times = [[], []];
    for (let round = 0; round < 10; round++) times[round % 2].push(await run((round % 2) * 10));
    const [alone, watched] = times.map((side) => quantile(side, 0.5));
    report(
      `400 nodes: unwatched ${ms(alone)}, with 5 stalled and 5 closed watchers ${ms(watched)}`,
      watched / alone,
      1.2,
    );
  },
};

try {
  const wanted = process.argv.slice(2);
  for (const name of wanted.length > 0 ? wanted : Object.keys(parts)) await parts[name]();
} finally {
  await browser?.close();
  await Promise.all(cleanups.map((cleanup) => cleanup()));
  rmSync(root, { recursive: true, force: true });
}
