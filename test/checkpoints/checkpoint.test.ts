import * as fs from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { deleteCheckpoints, readCheckpoint } from '../../src/checkpoints/checkpoint.ts';
import { changesBetween, editsBetween } from '../../src/checkpoints/diff.ts';
import { planMerge } from '../../src/checkpoints/merge.ts';
import { Repository } from '../../src/checkpoints/repository.ts';
import { addLfs, tracked } from './support.ts';

const COMMIT = 'git add -A; git commit -qm work';
const MERGE = `echo 1 > m; ${COMMIT}; git checkout -qb side; echo 2 > m; ${COMMIT}; git checkout -q main; echo 3 > m; ${COMMIT}; ! git merge side`;
const MESS = 'for f in *.txt; do echo mess >> "$f"; done; mkdir -p new/deep; echo x > new/deep/file; rm -f m';

test.each([
  ['no commit yet', 'echo one > a.txt; git add a.txt; echo two > b.txt'],
  [
    'staged and unstaged changes',
    `echo 1 > a.txt; ${COMMIT}; echo 2 >> a.txt; git add -A; echo 3 >> a.txt; touch n.txt; git add -N n.txt`,
  ],
  ['a merge under way', `echo one > a.txt; ${MERGE}`],
  [
    'text=auto',
    `echo '* text=auto' > .gitattributes; printf 'a\\r\\nb\\r\\n' > a.txt; touch -t 202001010000 a.txt; ${COMMIT}`,
  ],
  [
    'eol=crlf',
    `echo '* eol=crlf' > .gitattributes; printf 'a\\nb\\r\\n' > a.txt; touch -t 202001010000 a.txt; ${COMMIT}`,
  ],
  ['autocrlf', `printf 'a\\r\\n' > a.txt; touch -t 202001010000 a.txt; git config core.autocrlf true; git add -A`],
  [
    'a filter that keeps the size',
    `git config filter.f.clean 'tr a-z A-Z'; echo '*.txt filter=f' > .gitattributes; echo abc > a.txt; touch -t 202001010000 a.txt; ${COMMIT}`,
  ],
  [
    'changes that git is told to overlook',
    `echo 1 | tee a.txt > b.txt; ${COMMIT}; git update-index --assume-unchanged a.txt; git update-index --skip-worktree b.txt; echo 2 | tee a.txt > b.txt`,
  ],
  ['a split index', `echo 1 > a.txt; git config core.splitIndex true; ${COMMIT}`],
  [
    'a sparse index',
    `mkdir in out; echo 1 | tee a.txt in/f > out/f; ${COMMIT}; git sparse-checkout set --sparse-index in`,
  ],
  ['a tracked file that is ignored', `echo 1 > a.txt; ${COMMIT}; echo '*.txt' > .gitignore`],
  [
    'private files and odd names',
    `echo 1 | tee m $'\\xff\\n.txt' 'é "*".txt' > ./-a.txt; chmod 600 m; chmod 750 ./-a.txt; ln -s /nowhere link`,
  ],
  [
    'a linked worktree',
    `echo 1 > a.txt; ${COMMIT}; mv .git ../main.git; rm a.txt; mv .tramline ..; git -C ../main.git worktree add -q ../project`,
  ],
  ['SHA-256', `rm -rf .git; git init -q --object-format=sha256; echo 1 > a.txt; ${COMMIT}`],
])('with %s, a checkpoint is unseen and gives back the exact files', async (_, script) => {
  const box = tracked(script);
  const [files, look] = [box.files(), box.look()];
  const tree = await box.open();
  await tree.take();
  expect(box.look()).toBe(look);
  const stretch = await tree.node(MESS);
  box.sh('git gc -q --prune=now');
  await tree.revert(stretch);
  expect([box.files(), box.look(), box.exists('new')]).toEqual([files, look, false]);
});

test('an LFS file comes back whole', async () => {
  const box = tracked('true');
  addLfs(box);
  box.sh(`git lfs install; git lfs track '*.bin'; seq 999 > a.bin; touch -t 202001010000 a.bin; ${COMMIT}`);
  const files = box.files();
  const tree = await box.open();
  await tree.revert(await tree.node(`echo other > a.bin; ${COMMIT}`));
  expect([box.files(), box.sh('git status --porcelain')]).toEqual([files, '']);
});

test("nothing that the repository's configuration names is run, and the index's lock is not wanted", async () => {
  const box = tracked(`echo 1 > a.txt; ${COMMIT}`);
  const spy = box.write(join(box.root, 'spy'), `#!/bin/sh\necho "$0 $*" >> ${box.root}/ran; cat`);
  fs.chmodSync(spy, 0o755);
  for (const hook of ['reference-transaction', 'post-index-change', 'post-checkout'])
    fs.symlinkSync(spy, join(box.dir, '.git/hooks', hook));
  const keys = 'core.fsmonitor filter.f.clean filter.f.smudge diff.external diff.f.textconv merge.f.driver gpg.program';
  box.sh(`for key in ${keys}; do git config $key ${spy}; done; git config commit.gpgSign true
    echo '* filter=f diff=f merge=f' | tee .gitattributes > .git/info/attributes; touch .git/index.lock`);
  const tree = await box.open();
  const stretch = await tree.node('echo 2 >> a.txt');
  expect((await tree.diff(stretch)).patch.toString()).toContain('\n+2\n');
  await tree.revert(stretch);
  expect([box.read('a.txt'), box.exists('../ran')]).toEqual(['1\n', false]);
});

test('a restore does not write through a link that replaced a folder', async () => {
  const box = tracked(`mkdir d ../outside; echo 1 > d/f; echo safe > ../outside/f; ${COMMIT}`);
  const files = box.files();
  const tree = await box.open();
  await tree.revert(await tree.node('rm -r d; ln -s ../outside d'));
  expect([box.files(), box.read('../outside/f')]).toEqual([files, 'safe\n']);
});

test('a worktree whose link leads to another repository is refused', async () => {
  const box = tracked(`echo 1 > a; ${COMMIT}; git worktree add -q ../linked`);
  const site = { ...box.site(join(box.root, 'linked')), owner: box.dir };
  (await Repository.open(site)).close();
  box.sh(`echo 'gitdir: ${box.dir}/.git' > ../linked/.git`);
  await expect(Repository.open(site)).rejects.toThrow('no longer a worktree');
});

test("commits are taken back, and the user's staged work is staged again", async () => {
  const box = tracked(`echo 1 | tee a.txt > mine; ${COMMIT}; echo 2 >> mine; git add mine; echo 3 >> mine`);
  const [files, look] = [box.files(), box.look()];
  const tree = await box.open();
  const stretch = await tree.node(`echo 2 >> a.txt; ${COMMIT}`);
  await tree.revert(stretch);
  expect([box.files(), box.look()]).toEqual([files, look]);
  box.sh('git reflog expire --expire=now --all; git gc -q --prune=now');
  expect(box.sh(`git show ${(await readCheckpoint(tree.repository, stretch.after.id)).head}:a.txt`)).toBe('1\n2\n');
  await deleteCheckpoints(tree.repository, 'run');
  expect(box.sh('git for-each-ref --format="%(refname)"')).toBe('refs/heads/main\n');
});

test("a branch that a node switched to is left, and one with the user's commit is not moved", async () => {
  const box = tracked(`echo 1 > a.txt; ${COMMIT}`);
  const tree = await box.open();
  await tree.revert(await tree.node(`git checkout -qb fix; echo 2 > a.txt; ${COMMIT}`));
  expect(box.sh('git branch --show-current; git status -s; git show fix:a.txt')).toBe('main\n2\n');
  const stretch = await tree.node(`echo 3 > a.txt; ${COMMIT}`);
  box.sh(`echo mine > mine; ${COMMIT}`);
  await expect(tree.revert(stretch)).rejects.toThrow('the branch main');
  expect(box.read('a.txt')).toBe('3\n');
});

test('no restore touches a file that is, or was, ignored or too large', async () => {
  const box = tracked(`printf '.env\\nout/\\n' > .gitignore; ${COMMIT}; mkdir out; echo 1 | tee .env out/f > notes`);
  fs.writeFileSync(join(box.dir, 'big'), '');
  fs.truncateSync(join(box.dir, 'big'), 51 * 2 ** 20);
  const tree = await box.open();
  const stretch = await tree.node('echo notes > .gitignore; echo 2 | tee big > notes');
  expect(stretch.before.notices).toEqual(['Checkpoints leave out big: it is untracked and over 50 MiB.']);
  const edits = await editsBetween(tree.repository, stretch.before, stretch.after);
  expect(edits.map(({ path }) => path)).toEqual(['.env', '.gitignore', 'big', 'out/f']);
  expect((await tree.revert(stretch)).sort()).toEqual(['.env', 'big', 'notes', 'out/f']);
  expect(box.sh('cat .env out/f big notes .gitignore')).toBe('1\n1\n2\n2\n.env\nout/\n');
});

test('a submodule is its commit, and an inner repository is never deleted', async () => {
  const box = tracked(`git init -q ../lib; cd ../lib; echo 1 > f; ${COMMIT}; cd -
    git -c protocol.file.allow=always submodule -q add ../lib lib; ${COMMIT}`);
  const tree = await box.open();
  const stretch = await tree.node(`git init -q empty; git clone -q ../lib inner; cd lib; echo 2 > f; ${COMMIT}`);
  expect((await tree.diff(stretch)).files.map(({ path }) => path)).toEqual(['inner', 'lib']);
  expect(await tree.revert(stretch)).toEqual(['inner is a repository of its own, so it was not deleted.']);
  expect(box.sh('cat lib/f inner/f')).toBe('1\n1\n');
});

test('a patch has renames and binary files, hides nothing, and git applies it', async () => {
  const box = tracked(`seq 50 > old; echo 1 | tee gone > hidden; echo 'hidden -diff' > .gitattributes; ${COMMIT}`);
  const tree = await box.open();
  const stretch = await tree.node(`mv old néw; rm gone; echo hack >> hidden; printf '\\0\\1' > blob; chmod +x blob`);
  const [files, diff] = [box.files(), await tree.diff(stretch)];
  expect(diff.files).toEqual([
    { path: 'blob', status: 'added', additions: 0, deletions: 0, binary: true },
    { path: 'gone', status: 'deleted', additions: 0, deletions: 1 },
    { path: 'hidden', status: 'modified', additions: 1, deletions: 0 },
    { path: 'néw', status: 'renamed', from: 'old', additions: 0, deletions: 0 },
  ]);
  await tree.revert(stretch);
  fs.writeFileSync(join(box.root, 'patch'), diff.patch);
  box.sh('git apply ../patch');
  expect(box.files()).toEqual(files);
});

test('a merge follows a rename, and a conflict names its files', async () => {
  const box = tracked(`seq 20 > a; echo 1 > b; ${COMMIT}`);
  const tree = await box.open();
  const stretch = await tree.node('sed -i s/20/last/ a; echo theirs > b; echo x > d');
  const changes = await changesBetween(tree.repository, stretch.before, stretch.after);
  const plan = async () =>
    planMerge(tree.repository, await tree.take(), [{ base: stretch.before.files, changes, say: String }]);
  await tree.revert(stretch);
  box.sh('mv a moved');
  expect((await plan()).map(({ path }) => path)).toEqual(['b', 'd', 'moved']);
  box.sh('echo ours > b; mkdir d; touch d/f');
  await expect(plan()).rejects.toThrow(/^b, d$/);
});

test('checkpoints in a row miss nothing, have the ids that fresh ones would, and all survive a gc', async () => {
  const box = tracked(`mkdir -p d/empty/deep out; echo 1 | tee a d/f > out/f; echo out > .gitignore; ${COMMIT}`);
  const tree = await box.open();
  const ids = [(await tree.take()).id];
  const steps = ['echo 2 >> a', 'touch d/empty/deep/new', 'echo > .gitignore', 'touch out/new', 'rm -r d', 'touch a2'];
  for (const step of steps) {
    // A folder's time is trusted only once it is old enough.
    await sleep(40);
    await tree.take(false);
    box.sh(step);
    ids.push((await tree.take(false)).id);
    expect(ids.at(-1), step).toBe((await (await box.open()).take()).id);
  }
  for (let line = 0; line < 20; line++) {
    fs.appendFileSync(join(box.dir, 'a'), `${line}\n`);
    ids.push((await tree.take(false)).id);
  }
  box.sh(`git gc -q --prune=now; git rev-list --objects ${ids.join(' ')}`);
  expect(Number(box.sh('git for-each-ref | wc -l'))).toBeLessThan(ids.length / 2);
});
