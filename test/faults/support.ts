import { spawnSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync } from '@photostructure/sqlite';
import { expect, onTestFinished } from 'vitest';
import { openTramline } from '../../src/app/open.ts';
import { apply } from '../../src/engine/apply.ts';
import { emptyRun } from '../../src/engine/state.ts';
import { statFields } from '../../src/process/identity.ts';
import { fold } from '../../src/store/rows.ts';
import { Store } from '../../src/store/store.ts';
import { EXECUTABLE } from '../support/sandbox.ts';

export { eventually, untilExists } from '../server/support.ts';

export const LINUX = process.platform === 'linux';

export const linesOf = (box, file) => (box.exists(file) ? box.read(file).split('\n').filter(Boolean) : []);

/** The application API on a sandbox, in this process. */
export function open(box) {
  const tramline = openTramline({ cwd: box.dir, env: box.env });
  onTestFinished(() => tramline.close());
  return tramline;
}

/** Waits for a run that has just been started or moved, and gives its record. */
export async function settle(runs, moved) {
  const handle = await moved;
  await handle.settled();
  return runs.record(handle.id);
}

/** Makes one of the home's databases from what `fixtures/dump.mjs` kept. */
export function restoreDatabase(box, sql, file = 'tramline.db') {
  const path = join(box.home, file);
  mkdirSync(dirname(path), { recursive: true });
  const db = new DatabaseSync(path);
  db.exec(`PRAGMA journal_mode = WAL; BEGIN; ${sql.replaceAll('/fixture', box.root)} COMMIT`);
  db.close();
}

/** Reads a home as it is on disk, which recovers nothing. */
export function inStore(home, read) {
  const store = new Store(home);
  try {
    return read(store);
  } finally {
    store.db.close();
  }
}

/** The live processes that have the sandbox's home in their environment. */
export function processesOf(box) {
  const mark = `TRAMLINE_HOME=${box.home}`;
  if (!LINUX) {
    const lines = spawnSync('ps', ['-AEww', '-o', 'pid=,command='], { encoding: 'utf8' }).stdout.split('\n');
    return lines.filter((line) => line.includes(mark)).map((line) => Number.parseInt(line, 10));
  }
  return readdirSync('/proc')
    .filter((pid) => /^\d+$/.test(pid) && procFile(pid, 'environ').split('\0').includes(mark))
    .map(Number);
}

/** The shell that ends an engine's processes when the engine dies. */
export function watcherOf(engine) {
  const isWatcher = (pid) => procFile(pid, 'cmdline').includes('tramline-watcher');
  return Number(readdirSync('/proc').find((pid) => statFields(pid)?.[1] === String(engine.pid) && isWatcher(pid)));
}

function procFile(pid, name) {
  try {
    return readFileSync(`/proc/${pid}/${name}`, 'utf8');
  } catch {
    return '';
  }
}

export function expectIntact({ db }) {
  expect(db.all('PRAGMA integrity_check').map((row) => row.integrity_check)).toEqual(['ok']);
}

const plain = (data) => JSON.parse(JSON.stringify(data));

/** The rows that were written a commit at a time equal one fold of the journal, and agree with the engine's replay. */
export function expectRowsToMatchJournal(store, run) {
  const journal = store.journal(run);
  const events = [...journal.events()];
  expect(events.at(-1).seq).toBe(events.length);
  const [scopes, nodes, asks, state] = [new Map(), new Map(), new Set(), emptyRun()];
  const keyOf = ({ scope, node, visit }) => `${scope}${node} ${visit}`;
  const rows = {
    addScope: (row) => scopes.set(row.scope, row),
    addNode: (row) => nodes.set(keyOf(row), row),
    scope: (scope) => scopes.get(scope),
    node: (event) => nodes.get(keyOf(event)),
    openAsk: (ticket) => asks.add(ticket),
    closeAsk: (ticket) => asks.delete(ticket),
  };
  for (const event of events) {
    fold(rows, event);
    apply(state, event);
  }
  const stored = [journal.scope(''), ...journal.scopesBelow('')];
  const visits = new Map(stored.flatMap(({ scope }) => journal.visits(scope)).map((row) => [keyOf(row), row]));
  expect(Object.fromEntries(stored.map((row) => [row.scope, row]))).toEqual(plain(Object.fromEntries(scopes)));
  expect(Object.fromEntries(visits)).toEqual(plain(Object.fromEntries(nodes)));
  expect(new Set(journal.openWaits().map(({ ticket }) => ticket))).toEqual(asks);

  const status = state.scopes.get('').ending?.status ?? (state.paused ? 'paused' : 'running');
  expect(store.get(run.number).status).toBe(status);
  for (const [scope, { nodes: replayed }] of state.scopes) {
    for (const [node, { visit, status, open }] of replayed) {
      const row = visits.get(keyOf({ scope, node, visit }));
      expect([node, row?.status ?? 'pending']).toEqual([
        node,
        open && open.kind !== 'step' && !open.brief ? 'paused' : status,
      ]);
      expect(row?.ticket).toBe(open?.ticket);
    }
  }
}

/** Runs the executable from a shell that first runs `prelude`, such as a `ulimit`. It is killed after 45 seconds. */
export function cliAfter(box, prelude, args, options = {}) {
  const shell = ['-c', `${prelude}; exec "$0" "$@"`, process.execPath, EXECUTABLE, ...args];
  const limits = { timeout: 45_000, killSignal: 'SIGKILL', maxBuffer: 1 << 26 };
  return spawnSync('bash', shell, { cwd: box.dir, env: box.env, encoding: 'utf8', ...limits, ...options });
}

/** The command ended with this code and a message for a person, not a stack. */
export function expectMessage({ status, stdout, stderr }, code, message) {
  expect(stdout + stderr).toMatch(message);
  expect(stdout + stderr).not.toMatch(/fault of its own|^\s+at .*:\d+/m);
  expect(status).toBe(code);
}
