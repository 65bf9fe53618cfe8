import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findPlace } from '../../src/workspace/place.ts';
import { baseBranch, repositoryRoot } from '../../src/workspace/repository.ts';
import { createWorktree, removeWorktree } from '../../src/workspace/worktree.ts';
import { refusalOf, workspace } from './support.ts';

const RUN = { id: '0123456789ab', workflow: 'Fix it: now..' };

function repository(env = {}) {
  const box = workspace(env);
  box.write('file', 'committed');
  box.write('.gitignore', 'built\n');
  box.commit();
  return {
    ...box,
    branches: () => box.git(box.dir, 'branch', '--format=%(refname:short)').split('\n'),
    worktrees: () => box.git(box.dir, 'worktree', 'list').split('\n').length - 1,
  };
}

test('a worktree lies under the home, on its own branch, and leaves the checkout alone', async () => {
  const box = repository();
  box.write('file', 'uncommitted');
  const worktree = await createWorktree(box.place, RUN);
  const path = join(box.home, 'worktrees', RUN.id);
  expect(worktree).toEqual({ path, cwd: path, branch: 'tramline/Fix-it-now-01234567', repository: box.dir });
  expect([box.read(join(path, 'file')), box.git(path, 'branch', '--show-current')]).toEqual([
    'committed',
    worktree.branch,
  ]);
  expect([box.read('file'), box.git(box.dir, 'branch', '--show-current')]).toEqual(['uncommitted', 'main']);
  expect(repositoryRoot(path, box.env)).toBe(path);
});

test("a project below the repository's root keeps its place in the worktree", async () => {
  const box = repository();
  box.write('apps/site/.tramline/config.json', {});
  const { path, cwd } = await createWorktree(findPlace(join(box.dir, 'apps/site'), box.env), RUN);
  expect([cwd, box.exists(cwd)]).toEqual([join(path, 'apps/site'), true]);
});

test('runs that ask for one branch at once each get their own', async () => {
  const box = repository();
  const runs = Array.from({ length: 12 }, (_, index) => ({ id: `r${index}`, workflow: 'w', branch: 'fix/{workflow}' }));
  const made = await Promise.all(runs.map((run) => createWorktree(box.place, run)));
  expect(new Set(made.map(({ branch }) => branch)).size).toBe(12);
  expect(made.map(({ branch }) => branch)).toContain('fix/w');
  expect(box.worktrees()).toBe(12);
});

test("a git hook's variables do not redirect it", async () => {
  const box = repository();
  const place = { ...box.place, env: { ...box.env, GIT_DIR: '/nowhere', GIT_INDEX_FILE: '.git/index' } };
  expect(box.read(join((await createWorktree(place, RUN)).path, 'file'))).toBe('committed');
});

test('without a repository, a commit or git, the refusal says which', async () => {
  const box = workspace();
  const why = async () => (await refusalOf(() => createWorktree(box.place, RUN))).message;
  expect(await why()).toContain('not in a git repository');
  box.git(box.dir, 'init', '-q');
  expect(await why()).toContain('no commit yet');
  fs.rmSync(join(box.bin, 'git'));
  expect(await why()).toContain('git is not on the PATH');
});

test.each([
  ['a hook that fails', 'fresh', /no thanks/],
  ['a hook that fails, on a name that was taken', 'main', /no thanks/],
  ['a name that git refuses', 'a..b', /not a valid branch name/],
  ['a name that looks like a flag', '--force', /not a valid branch name/],
])('%s leaves nothing half made', async (_case, branch, message) => {
  const box = repository();
  fs.chmodSync(box.write('.git/hooks/post-checkout', '#!/bin/sh\necho no thanks >&2\nexit 1\n'), 0o755);
  expect((await refusalOf(() => createWorktree(box.place, { ...RUN, branch }))).message).toMatch(message);
  expect([box.branches(), box.worktrees(), fs.readdirSync(join(box.home, 'worktrees'))]).toEqual([['main'], 0, []]);
});

test('removing a clean worktree takes its empty branch along, but not in a dry run', async () => {
  const box = repository();
  const worktree = await createWorktree(box.place, RUN);
  box.write(join(worktree.path, 'built'), 'ignored by git');
  expect(await removeWorktree(worktree, box.env, { dryRun: true })).toEqual({ removed: true });
  expect(box.worktrees()).toBe(1);
  expect(await removeWorktree(worktree, box.env, {})).toEqual({ removed: true });
  expect([box.exists(worktree.path), box.worktrees(), box.branches()]).toEqual([false, 0, ['main']]);
});

test.each([false, true])('a branch with commits is kept (force: %s)', async (force) => {
  const box = repository();
  const worktree = await createWorktree(box.place, RUN);
  box.commit(worktree.path);
  expect(await removeWorktree(worktree, box.env, { force })).toEqual({ removed: true });
  expect(box.branches()).toEqual(['main', worktree.branch]);
});

test.each([
  ['an edit', /uncommitted work/, (box, path) => box.write(join(path, 'file'), 'edited')],
  [
    "a new file that the user's settings hide",
    /uncommitted work/,
    (box, path) => [box.git(path, 'config', 'status.showUntrackedFiles', 'no'), box.write(join(path, 'new'), '')],
  ],
  ['a commit on no branch', /on no branch/, (box, path) => [box.git(path, 'checkout', '--detach'), box.commit(path)]],
  ["the user's lock", /locked/, (box, path) => box.git(path, 'worktree', 'lock', path)],
  ['a repository that is gone', /cannot tell/, (box) => fs.rmSync(join(box.dir, '.git'), { recursive: true })],
])('%s keeps a worktree until it is forced', async (_case, why, act) => {
  const box = repository();
  const worktree = await createWorktree(box.place, RUN);
  act(box, worktree.path);
  expect(await removeWorktree(worktree, box.env, {})).toEqual({ removed: false, why: expect.stringMatching(why) });
  expect(box.exists(join(worktree.path, 'file'))).toBe(true);
  expect(await removeWorktree(worktree, box.env, { force: true })).toEqual({ removed: true });
  expect(box.exists(worktree.path)).toBe(false);
});

test("a submodule's own commits keep a worktree", async () => {
  const box = repository();
  box.write('../library/file', '');
  box.commit(join(box.root, 'library'));
  const worktree = await createWorktree(box.place, RUN);
  box.git(worktree.path, '-c', 'protocol.file.allow=always', 'submodule', 'add', join(box.root, 'library'), 'library');
  box.commit(worktree.path);
  const env = { ...box.env, PATH: `${box.bin}:/usr/bin:/bin` };
  expect(await removeWorktree(worktree, env, { dryRun: true })).toEqual({ removed: true });
  box.commit(join(worktree.path, 'library'));
  box.commit(worktree.path);
  expect((await removeWorktree(worktree, env, {})).why).toContain('submodule');
});

test('a worktree that was deleted by hand is forgotten', async () => {
  const box = repository();
  const worktree = await createWorktree(box.place, RUN);
  fs.rmSync(worktree.path, { recursive: true });
  expect(await removeWorktree(worktree, box.env, {})).toEqual({ removed: true });
  expect([box.worktrees(), box.branches()]).toEqual([0, ['main']]);
});

test("the base branch is the remote's default, else main or master, else the current one", () => {
  const box = repository();
  const git = (...args) => box.git(box.dir, ...args);
  git('branch', '-m', 'trunk');
  expect(baseBranch(box.dir, box.env)).toBe('trunk');
  git('branch', 'master');
  expect(baseBranch(box.dir, box.env)).toBe('master');
  git('symbolic-ref', 'refs/remotes/origin/HEAD', 'refs/remotes/origin/release/next');
  expect(baseBranch(box.dir, box.env)).toBe('release/next');
});
