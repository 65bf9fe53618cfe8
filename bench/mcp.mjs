// A host agent's round trip through `tramline mcp`, against its two floors: a no-op MCP call and one commit.
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { DatabaseSync } from '@photostructure/sqlite';
import { EXECUTABLE, median, report } from './support.mjs';

const TASKS = 10_000;
const SAMPLES = 100;
const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const opened = [];

const NO_OP_SERVER = `import { Server } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
serveStdio(() => {
  const server = new Server({ name: 'no-op', version: '1' }, { capabilities: { tools: {} } });
  server.setRequestHandler('tools/call', () => ({ content: [] }));
  return server;
});`;

const step = (id, type, config, next) => ({ id, type, config, next });
const work = (next) => step('work', 'instruction', { prompt: 'Do {{currentTask.title}}{{input.title}}' }, next);
const listed = (...steps) => [
  step('begin', 'start', {}, 'list'),
  step('list', 'create_task_list', { name: 'tasks', source: '{{input.tasks}}' }, steps[0].id),
  ...steps,
  step('done', 'end'),
];
const FLOWS = {
  loop: listed(
    step('next', 'get_next_task', {}, { HAS_TASK: 'work', EMPTY: 'done' }),
    work('tick'),
    step('tick', 'complete_task', {}, 'next'),
  ),
  children: listed(
    step('each', 'execute_task_list', { workflowId: 'task', inputMapping: { title: '{{currentTask.title}}' } }, 'done'),
  ),
  task: [step('begin', 'start', {}, 'work'), work('done'), step('done', 'end')],
};

async function connect(args, cwd) {
  const env = { PATH: process.env.PATH, HOME: join(root, 'user'), TRAMLINE_HOME: join(root, 'home') };
  const transport = new StdioClientTransport({ command: process.execPath, args, cwd, env });
  const client = new Client({ name: 'bench', version: '1' });
  await client.connect(transport);
  opened.push(client);
  return {
    peakMegabytes: () => /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${transport.pid}/status`, 'utf8'))[1] / 1024,
    async call(name, given) {
      const reply = await client.callTool({ name, arguments: given });
      if (reply.isError) throw new Error(reply.content[0].text);
      return reply.structuredContent;
    },
  };
}

/** Starts a run over a list, and gives a function that reports its open step. */
async function start(server, workflow, count) {
  const tasks = Array.from({ length: count }, (_, i) => ({ title: `Task ${i}`, details: 'Mend it. '.repeat(10) }));
  let state = await server.call('ccw_start', { workflow, input: { tasks } });
  return async () => {
    const { instanceId, steps } = state;
    state = await server.call('ccw_continue', { instanceId, ticket: steps[0].ticket, result: { output: 'Done.' } });
  };
}

function committer() {
  const db = new DatabaseSync(join(root, 'floor.db'));
  opened.push(db);
  db.exec('PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; CREATE TABLE rows (body TEXT)');
  const insert = db.prepare('INSERT INTO rows VALUES (?)');
  return () => insert.run('x'.repeat(200));
}

/** The median time of each action. They take turns, so that all of them meet the same machine. */
async function medians(rounds, actions) {
  const times = actions.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, act] of actions.entries()) {
      const began = performance.now();
      await act();
      times[index].push(performance.now() - began);
    }
  }
  return times.map(median);
}

try {
  mkdirSync(join(root, '.tramline/workflows'), { recursive: true });
  for (const [name, steps] of Object.entries(FLOWS))
    writeFileSync(join(root, `.tramline/workflows/${name}.yaml`), JSON.stringify({ name, steps }));
  const idle = await connect(
    ['--input-type=module', '-e', NO_OP_SERVER],
    fileURLToPath(new URL('..', import.meta.url)),
  );
  const floors = [() => idle.call('nothing', {}), committer()];

  for (const workflow of ['loop', 'children']) {
    const server = await connect([EXECUTABLE, 'mcp'], root);
    const long = await start(server, workflow, TASKS);
    const [call, commit, own] = await medians(TASKS - SAMPLES, [...floors, long]);
    const times = `(${own.toFixed(2)} ms; a call ${call.toFixed(2)}, a commit ${commit.toFixed(2)})`;
    report(`${workflow}: ccw_continue / (no-op call + commit)`, own / (call + commit), 5, times);

    const short = await start(server, workflow, SAMPLES + 10);
    await medians(9, [short]);
    const [early, late] = await medians(SAMPLES, [short, long]);
    report(`${workflow}: near step 10,000 / from step 10`, late / early, 1.5);
    report(`${workflow}: 10,000 tasks, peak MB`, server.peakMegabytes(), 200);
  }
} finally {
  await Promise.all(opened.map((one) => one.close()));
  rmSync(root, { recursive: true, force: true });
}
