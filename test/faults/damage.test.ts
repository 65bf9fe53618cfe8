// Each of these gives a clear message and loses nothing that was committed.
import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { openCore } from '../../src/app/open.ts';
import { start } from '../../src/app/start.ts';
import { findPlace } from '../../src/workspace/place.ts';
import { nodeOf, sandbox } from '../support/sandbox.ts';
import {
  cliAfter,
  eventually,
  expectIntact,
  expectMessage,
  expectRowsToMatchJournal,
  inStore,
  linesOf,
  open,
  processesOf,
  settle,
  untilExists,
} from './support.ts';

const printing = (bytes) => `head -c ${bytes} /dev/zero | tr '\\0' x`;
const databaseOf = (box) => join(box.home, 'tramline.db');

const GATED = [
  { id: 'make', bash: `echo make >> ledger; ${printing(50_000)}` },
  { id: 'confirm', depends_on: ['make'], approval: 'Go?' },
  { id: 'use', depends_on: ['confirm'], bash: 'echo $(wc -c < "$TRAMLINE_NODE_make_OUTPUT_FILE")' },
];

/** A home that no process has open, with one paused run. */
async function paused(workflow = GATED, options = {}, box = sandbox()) {
  const tramline = open(box);
  const { id } = await settle(tramline.runs, tramline.runs.start(box.save(workflow), options));
  await tramline.close();
  return { box, id, runs: tramline.runs };
}

describe('a full disk', () => {
  test('under the journal stops the run and its processes, and a resume repeats no finished node', async () => {
    const box = sandbox();
    const chain = Array.from({ length: 40 }, (_, index) => ({
      id: `n${index}`,
      depends_on: index > 0 ? [`n${index - 1}`] : [],
      bash: `echo n${index} >> ledger; ${printing(8000)}`,
    }));
    const file = box.save([{ id: 'beside', bash: '[ -e room ] || sleep 120' }, ...chain]);
    expectMessage(cliAfter(box, 'ulimit -f 600', ['run', file]), 1, /could not be written.*disk has room/);
    expect(processesOf(box)).toEqual([]);
    const began = linesOf(box, 'ledger');
    expect(began.length).toBeGreaterThan(1);

    box.write('room', '');
    const { runs } = open(box);
    const [{ id, status }] = await runs.list();
    expect(status).toBe('failed');
    expect((await settle(runs, runs.resume(id))).status).toBe('succeeded');
    // Only the node whose end could not be recorded ran twice.
    expect(linesOf(box, 'ledger')).toEqual([...began, ...chain.slice(began.length - 1).map((node) => node.id)]);
    inStore(box.home, (store) => {
      expectIntact(store);
      expectRowsToMatchJournal(store, store.get(1));
    });
  });

  test('keeps a command whose start could not be committed from running, though its shell has loaded', async () => {
    const box = sandbox();
    const core = openCore(findPlace(box.dir, { ...box.env, TRAMLINE_HOME: box.root }));
    onTestFinished(() => core.store.db.close());
    const file = box.save([
      { id: 'first', bash: 'true' },
      { id: 'second', depends_on: ['first'], bash: 'touch ran' },
    ]);
    const handle = await start(core, file);
    const { db } = core.store;
    const run = db.run.bind(db);
    let loaded = null;
    vi.spyOn(db, 'run').mockImplementation((sql, ...parameters) => {
      if (sql !== 'COMMIT' || loaded) return run(sql, ...parameters);
      execFileSync('sleep', ['0.3']);
      loaded = processesOf({ home: box.root });
      throw new Error('No room.');
    });
    await expect(handle.settled()).rejects.toThrow('No room.');
    expect(loaded).toHaveLength(1);
    expect([box.exists('ran'), processesOf({ home: box.root })]).toEqual([false, []]);
  });

  test("under a node's output fails that node, and never hands on a part", async () => {
    const box = sandbox();
    const file = box.save([
      { ...GATED[0], bash: printing(3_000_000) },
      { ...GATED[2], depends_on: ['make'] },
    ]);
    expectMessage(cliAfter(box, 'ulimit -f 1000', ['run', file]), 1, /"make" failed.*Make room on the disk/);
    const { runs } = open(box);
    const [{ id }] = await runs.list();
    expect((await settle(runs, runs.resume(id))).output).toBe('3000000');
  });

  test('under an answer leaves the gate open', async () => {
    const { box, id, runs } = await paused();
    expectMessage(cliAfter(box, 'ulimit -f 0', ['approve', id]), 1, /tramline\.db.*disk has room/);
    expect((await settle(runs, runs.answer(id, { approved: true }))).output).toBe('50000');
  });

  test('under a new home leaves one that works later', async () => {
    const box = sandbox();
    const file = box.save([{ id: 'a', bash: 'echo fine' }]);
    for (const blocks of [0, 8, 40]) expectMessage(cliAfter(box, `ulimit -f ${blocks}`, ['run', file]), 1, box.home);
    expect((await box.json(0, 'run', file)).output).toBe('fine');
  });
});

test('a read-only home is named, and goes on once it can be written', async ({ skip }) => {
  const { box, id, runs } = await paused();
  // Root may write anywhere, so it runs the command as another user.
  const user = process.getuid() === 0 ? { uid: 65534, gid: 65534 } : {};
  if (user.uid) execFileSync('chown', ['-R', '65534', box.root]);
  if (cliAfter(box, 'true', ['--version'], user).status !== 0) skip('Another user cannot run this build.');
  execFileSync('chmod', ['-R', 'a-w', box.home]);
  const results = [
    ['approve', id],
    ['run', 'main'],
  ].map((args) => cliAfter(box, 'true', args, user));
  execFileSync('chmod', ['-R', 'u+w', box.home]);
  for (const result of results) expectMessage(result, 1, /permissions of the home, or set TRAMLINE_HOME/);
  expect((await settle(runs, runs.answer(id, { approved: true }))).output).toBe('50000');
});

describe('a database', () => {
  /** The file's bytes, with all that its write-ahead log held. */
  function whole(box, ...changes) {
    inStore(box.home, ({ db }) => [...changes, 'PRAGMA wal_checkpoint(TRUNCATE)'].map((sql) => db.all(sql)));
    return fs.readFileSync(databaseOf(box));
  }
  function replace(box, bytes) {
    for (const suffix of ['', '-wal', '-shm']) fs.rmSync(databaseOf(box) + suffix, { force: true });
    fs.writeFileSync(databaseOf(box), bytes);
  }
  const overwrite = (from, to) => (bytes) => Buffer.from(bytes).fill(0x5a, from, to);
  test.for([
    ['with no header', overwrite(0, 100)],
    ['with its tables overwritten', overwrite(4096)],
    ['cut short', (bytes) => bytes.subarray(0, 6000)],
    [
      'with an event overwritten',
      (bytes) => Buffer.from(bytes.toString('latin1').replaceAll('"gate.opened"', '"gate.opened\x01'), 'latin1'),
    ],
  ])('%s is called damaged and left as it is', async ([, harm]) => {
    const { box, id, runs } = await paused();
    const sound = whole(box);
    replace(box, harm(sound));
    for (const args of [
      ['status', id],
      ['approve', id],
    ])
      expectMessage(cliAfter(box, 'true', args), 1, /tramline\.db is damaged\. Restore it/);
    expect(fs.readFileSync(databaseOf(box)).equals(harm(sound))).toBe(true);
    replace(box, sound);
    expect((await settle(runs, runs.answer(id, { approved: true }))).output).toBe('50000');
  });

  test('from a newer release is refused and left as it is', async () => {
    const { box, id } = await paused();
    const before = whole(box, 'PRAGMA user_version = 999');
    for (const args of [['status'], ['approve', id], ['run', 'main']])
      expectMessage(cliAfter(box, 'true', args), 1, /newer Tramline.*Upgrade/);
    expect(fs.readFileSync(databaseOf(box)).equals(before)).toBe(true);
    expect(fs.statSync(`${databaseOf(box)}-wal`, { throwIfNoEntry: false })?.size ?? 0).toBe(0);
    expect(linesOf(box, 'ledger')).toHaveLength(1);
  });
});

test.for([
  ['missing', (file) => fs.rmSync(file)],
  ['damaged', (file) => fs.truncateSync(file, 10)],
])('a stored value that is %s fails its reader, hides nothing else, and can be made again', async ([word, harm]) => {
  const { box, id, runs } = await paused();
  harm(
    inStore(box.home, (store) =>
      join(store.folder(id), store.journal({ number: 1 }).visits('', 'make')[0].output.file),
    ),
  );
  const failed = await settle(runs, runs.answer(id, { approved: true }));
  expect(nodeOf(failed, 'use').error).toMatch(new RegExp(`stored value .* is ${word}.*--from`));
  expect(nodeOf(failed, 'confirm').output).toBe('approved');
  for (const args of [
    ['logs', id],
    ['logs', id, 'make'],
    ['explain', id],
  ])
    expectMessage(cliAfter(box, 'true', args), 0, /./);
  await settle(runs, runs.resume(id, { from: 'make' }));
  expect((await settle(runs, runs.answer(id, { approved: true }))).output).toBe('50000');
});

test('a deleted worktree fails the next node with a command that brings it back', async () => {
  const box = sandbox();
  const shell = (command) => execFileSync('bash', ['-c', command], { cwd: box.dir, env: box.env, stdio: 'pipe' });
  shell('git init -q && git -c user.name=test -c user.email=test@example.com commit -q --allow-empty -m First');
  const { id, runs } = await paused(GATED, { worktree: true }, box);
  fs.rmSync(
    inStore(box.home, (store) => store.get(1).setup.worktree.path),
    { recursive: true },
  );
  const { error } = await settle(runs, runs.answer(id, { approved: true }));
  expect(error).toMatch(/working folder .* does not exist/);
  expect(box.exists('ledger')).toBe(false);
  shell(/git worktree add.*/.exec(error)[0]);
  expect((await settle(runs, runs.resume(id))).output).toBe('50000');
});

describe('stdout', () => {
  const TALKS = [
    { id: 'a', bash: `touch began; ${untilExists('go')}; seq 20000` },
    { id: 'b', depends_on: ['a'], bash: 'echo finished' },
  ];

  test.for([[[]], [['--json']]])('that its reader closes does not stop a run %j', async ([flags]) => {
    const box = sandbox();
    const engine = box.spawn('run', box.save(TALKS), ...flags);
    await eventually(() => box.exists('began')).toBe(true);
    engine.stdout.destroy();
    box.write('go', '');
    expect(await engine.done).toMatchObject({ code: 0, stderr: '' });
    expect(await open(box).runs.list()).toMatchObject([{ status: 'succeeded' }]);
  });

  test('that was never open does not let text into the database', async () => {
    const box = sandbox();
    box.write('go', '');
    expect(cliAfter(box, 'exec <&- >&- 2>&-', ['run', box.save(TALKS)]).status).toBe(0);
    inStore(box.home, expectIntact);
    expect(await open(box).runs.list()).toMatchObject([{ status: 'succeeded' }]);
  });

  test.runIf(fs.existsSync('/dev/full'))('that is full is reported, and the run is kept', async () => {
    const box = sandbox();
    box.write('go', '');
    expectMessage(
      cliAfter(box, 'exec >/dev/full', ['run', box.save(TALKS), '--json']),
      1,
      'output could not be written',
    );
    expect(await open(box).runs.list()).toMatchObject([{ status: 'succeeded' }]);
  });
});
