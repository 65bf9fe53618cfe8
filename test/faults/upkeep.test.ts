// What a long-lived home meets: crashes in other projects, moved folders, killed starts and a full disk.
import { execFileSync, spawnSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { openTramline } from '../../src/app/open.ts';
import { EXECUTABLE, sandbox } from '../support/sandbox.ts';
import { eventually, open, settle } from './support.ts';

const git = (box, cwd, ...args) =>
  execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@localhost', ...args], {
    cwd,
    env: box.env,
    encoding: 'utf8',
  });

function commitAll(box) {
  git(box, box.dir, 'init', '-q', '-b', 'main');
  git(box, box.dir, 'add', '--all');
  git(box, box.dir, 'commit', '-q', '--allow-empty', '-m', 'first');
}

const SLOW = [{ id: 'slow', bash: 'touch began; sleep 60' }];

test("a crashed run is recorded with its cause, though its project's configuration is broken", async () => {
  const box = sandbox();
  const engine = box.spawn('run', box.save(SLOW));
  await eventually(() => box.exists('began')).toBe(true);
  engine.kill('SIGKILL');
  await engine.done;
  box.write('.tramline/config.json', '{ broken');
  const { runs } = open({ ...box, dir: box.root });
  const [run] = await runs.list();
  expect(run).toMatchObject({ status: 'failed', interruption: 'process-lost' });
  expect((await runs.prune({ olderThanMs: 0 })).runs).toEqual([run.id]);
});

test('a run that is closed has that as its cause, until it is resumed', async () => {
  const box = sandbox();
  const tramline = open(box);
  const { id } = await tramline.runs.start(box.save(SLOW));
  await tramline.close();
  const { runs } = tramline;
  expect((await runs.record(id)).interruption).toBe('shutdown');
  box.save([{ id: 'slow', bash: 'false' }]);
  expect(await settle(runs, runs.resume(id))).toMatchObject({ status: 'failed', interruption: undefined });
});

test("one open home starts another project's workflow there, and answers it from here", async () => {
  const box = sandbox();
  const nodes = [
    { id: 'ask', approval: 'Go?' },
    { id: 'where', depends_on: ['ask'], bash: 'pwd' },
  ];
  box.save({ name: 'theirs', nodes }, '../other/.tramline/workflows');
  const here = open(box);
  const there = here.inProject(join(box.root, 'other'));
  await expect(here.runs.start('theirs')).rejects.toMatchObject({ kind: 'not-found' });
  const { id } = await settle(there.runs, there.runs.start('theirs'));
  const record = await settle(here.runs, here.runs.answer(id, { approved: true }));
  expect([record.project, record.output]).toEqual([there.project, there.project]);
});

describe('a paused run whose project has moved', () => {
  const NODES = [
    { id: 'keep', bash: 'echo kept > "$STATE_DIR/note"' },
    { id: 'ask', depends_on: ['keep'], approval: 'Go?' },
    {
      id: 'use',
      depends_on: ['ask'],
      irreversible: true,
      bash: 'git status -s >/dev/null && cat "$STATE_DIR/note" && pwd',
    },
    { id: 'own', depends_on: ['ask'], script: 'own', runtime: 'node' },
  ];

  async function paused(options, box = sandbox()) {
    box.write('.tramline/scripts/own.js', 'console.log("found")');
    box.save(NODES);
    commitAll(box);
    const { runs } = open(box);
    const { id, cwd } = await settle(runs, runs.start('main', options));
    const approveIn = async (dir) => {
      const tramline = openTramline({ cwd: dir, env: box.env });
      onTestFinished(() => tramline.close());
      const record = await settle(tramline.runs, tramline.runs.answer(id, { approved: true }));
      return { ...record, outputs: record.nodes.slice(2).map(({ output }) => output) };
    };
    return { box, cwd, moved: join(box.root, 'moved'), approveIn };
  }

  test.for(['renamed', 'copied'])('goes on from the new folder, if it was %s', async (how) => {
    const { box, moved, approveIn } = await paused();
    if (how === 'renamed') fs.renameSync(box.dir, moved);
    else fs.cpSync(box.dir, moved, { recursive: true });
    fs.rmSync(box.dir, { recursive: true, force: true });
    expect(await approveIn(moved)).toMatchObject({ project: moved, outputs: [`kept\n${moved}`, 'found'] });
  });

  test('keeps its worktree', async () => {
    const { box, cwd, moved, approveIn } = await paused({ worktree: true });
    fs.renameSync(box.dir, moved);
    expect((await approveIn(moved)).outputs).toEqual([`kept\n${cwd}`, 'found']);
  });

  test('is not taken into another project that has the same workflow, and its gate stays open', async () => {
    const other = sandbox();
    other.save(NODES);
    const { box, moved, approveIn } = await paused();
    fs.renameSync(box.dir, moved);
    await expect(approveIn(other.dir)).rejects.toThrow(`is no longer at ${box.dir}`);
    expect((await approveIn(moved)).status).toBe('succeeded');
  });
});

test('prune removes the worktree and branch of a start that was killed, and not those of one under way', async () => {
  const box = sandbox();
  box.save({ name: 'main', worktree: { enabled: true, branch: 'work' }, nodes: [{ id: 'a', bash: 'true' }] });
  commitAll(box);
  const hook = `#!/bin/sh\ntouch '${box.dir}/began'; while [ -e '${box.dir}/began' ]; do sleep 0.05; done`;
  fs.chmodSync(box.write('.git/hooks/post-checkout', hook), 0o755);
  const engine = box.spawn('run', 'main');
  await eventually(() => box.exists('began')).toBe(true);
  const { runs } = open(box);
  expect((await runs.prune({ olderThanMs: 0 })).worktrees).toEqual([]);
  engine.kill('SIGKILL');
  fs.rmSync(join(box.dir, 'began'));
  await engine.done;
  expect((await runs.prune({ olderThanMs: 0, dryRun: true })).worktrees).toHaveLength(1);
  expect((await runs.prune({ olderThanMs: 0 })).worktrees).toHaveLength(1);
  expect(['worktrees', 'starting'].flatMap((name) => fs.readdirSync(join(box.home, name)))).toEqual([]);
  expect(git(box, box.dir, 'branch', '--format=%(refname:short)')).toBe('main\n');
  expect(git(box, box.dir, 'worktree', 'list').trim().split('\n')).toHaveLength(1);
});

// A small file system of its own needs user namespaces, which only Linux has, and some containers forbid.
const canMount = spawnSync('unshare', ['-rm', 'mount', '-t', 'tmpfs', 'none', '/tmp']).status === 0;

test.runIf(canMount)('prune works on a disk with no byte left', () => {
  const box = sandbox();
  fs.mkdirSync(box.home);
  // Its output is in the database, and deleting it in one go takes more room than the reserve gives.
  const nodes = Array.from({ length: 400 }, (_, index) => ({ id: `n${index}`, bash: "printf '%015000d' 1" }));
  box.save(nodes);
  box.save({ name: 'large', nodes: [{ id: 'a', bash: "printf '%02000000d' 1" }] });
  const script = `mount -t tmpfs -o size=64m,mode=700 none "$TRAMLINE_HOME"
    PATH=${box.bin}; tramline() { node "${EXECUTABLE}" "$@"; }
    for name in main large; do tramline run $name >/dev/null; done
    cat /dev/zero > "$TRAMLINE_HOME/filler" 2>/dev/null || true
    tramline prune --older-than 0 --json`;
  const env = { ...box.env, PATH: '/usr/bin:/bin' };
  const { status, stdout, stderr } = spawnSync('unshare', ['-rm', 'sh', '-ec', script], {
    cwd: box.dir,
    env,
    encoding: 'utf8',
  });
  expect([status, stderr]).toEqual([0, '']);
  expect(JSON.parse(stdout).runs).toHaveLength(2);
});
