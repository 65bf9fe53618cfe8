import { expect, test } from 'vitest';
import { chain, tracked } from '../changes/support.ts';
import { addLfs, withGit } from '../checkpoints/support.ts';
import { cluster, QUICK_LOSS } from './cluster.ts';

const GATE = { id: 'gate', approval: 'Go?' };

test('exact bytes, LFS files, submodules and an open worktree outlive their worker', async () => {
  const box = withGit(cluster(QUICK_LOSS), 'true');
  addLfs(box);
  box.sh(`git config --global user.name t; git config --global user.email t@t.invalid
    git lfs install; git lfs track '*.bin'; echo '*.txt text=auto' >> .gitattributes; seq 5 > old.bin
    (git init -q ../lib; cd ../lib; echo lib > f; git add f; git commit -qm lib)
    git -c protocol.file.allow=always submodule -q add ../lib lib`);
  box.publish();
  const a = await box.worker('a');
  box.save({
    name: 'kid',
    nodes: chain({ id: 'k', bash: 'echo kid > kid.txt' }, GATE, { id: 'more', bash: 'echo more >> kid.txt' }),
  });
  const { id } = await box.run(
    3,
    chain(
      { id: 'edit', bash: "printf 'a\\r\\n' > crlf.txt; seq 2 > new.bin; git add new.bin; git commit -qm lfs" },
      { id: 'call', workflow: 'kid', worktree: true },
      { id: 'look', bash: 'git push -q origin HEAD:done >&2; cat crlf.txt new.bin lib/f kid.txt; wc -l < old.bin' },
    ),
  );
  a.kill('SIGKILL');
  await box.worker('b');
  expect((await box.json(0, 'approve', id)).output).toBe('a\r\n1\n2\nlib\nkid\nmore\n5');
  expect((await box.json(0, 'changes', id, 'call')).files.map(({ path }) => path)).toEqual(['kid.txt']);
  await box.json(0, 'apply', 'last');
  expect(box.sh('cat crlf.txt new.bin kid.txt')).toBe('a\r\n1\n2\nkid\nmore\n');
});

test('children on other workers merge back, or are kept aside for a judge', async () => {
  const box = withGit(cluster());
  box.publish();
  await Promise.all(['a', 'b'].map((name) => box.worker(name, { args: ['--concurrency', '1'] })));
  box.save({ name: 'kid', nodes: [{ id: 'k', bash: `cp first "$ARGUMENTS"` }] });
  const each = (id, items, worktree) => ({ id, workflow: 'kid', worktree, fan_out: { items } });
  const run = await box.run(
    0,
    chain(
      { id: 'first', bash: 'echo uncommitted > first' },
      each('both', ['x', 'y'], true),
      each('tries', ['poor', 'best'], { merge: false }),
      { id: 'judge', env: { ALL: '$tries.changes' }, bash: 'case $ALL in *b/poor*b/best*) echo 1; esac' },
      { id: 'keep', apply: { from: 'tries', item: '$judge.output' } },
      { id: 'look', bash: 'echo *; cat best' },
    ),
  );
  expect(run.output).toBe('a.txt best first x y\nuncommitted');
});

test('a run is restored and forked', async () => {
  const box = withGit(cluster());
  box.publish();
  await box.worker('a');
  const workflow = (bash) =>
    tracked({ id: 'good', bash: 'echo two >> a.txt; echo good >> "$TRAIL"' }, { id: 'last', bash });
  const { id } = await box.run(1, workflow('echo mess > a.txt; touch litter; false'));
  box.save(workflow('echo three >> a.txt; cat *'));
  expect((await box.json(0, 'resume', id, '--restore')).output).toBe('one\ntwo\nthree');
  box.save(workflow('echo other >> a.txt; cat *'));
  const fork = await box.json(0, 'fork', id, '--from', 'last');
  expect([fork.output, box.trail()]).toEqual(['one\ntwo\nother', ['good']]);
  expect((await box.json(0, 'changes', fork.id)).patch).toContain(' one\n+two\n+other\n');
});
