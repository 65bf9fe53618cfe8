import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { addLfs, withGit } from '../checkpoints/support.ts';
import { nodeOf } from '../support/sandbox.ts';
import { attempts, boxed, chain, withSandbox } from './support.ts';

function repository(script) {
  const box = withGit(boxed(), script);
  box.write(
    '../.gitconfig',
    '[user]\nname = Ada \\"A\\" L\nemail = ada@example.com\n[http]\nextraHeader = token-of-the-user\n',
  );
  box.commit();
  return box;
}

const commit = (name) => `echo ${name} > ${name}.txt; git add -A; git commit -qm ${name}`;
const HOOKS_AND_CONFIG = {
  hook: 'echo x > "$(git rev-parse --git-path hooks)/pre-commit"',
  config: 'git config core.fsmonitor evil',
  rename: 'mv .git old',
  token: 'git config --list | grep token-of',
};

withSandbox('git', () => {
  test('in the checkout, a node commits as the user, cannot touch hooks or config, and leaves no trace', async () => {
    const box = repository(
      'mkdir -p .husky/_; echo "*" > .husky/_/.gitignore; echo a > .husky/pre-push; git config core.hooksPath .husky/_',
    );
    const before = fs.readdirSync(join(box.dir, '.git'));
    const tried = attempts({
      ...HOOKS_AND_CONFIG,
      husky: 'echo x > .husky/pre-push',
      usual: 'echo x > .git/hooks/post-checkout',
      redirect: 'rm -f .git/commondir; echo ../evil > .git/commondir',
      borrow: 'echo ~ > .git/objects/info/alternates',
    });
    const { output, error } = await box.bash(
      `${tried}\nset -e; git status --porcelain; ${commit('b')}; git clean -fd; git switch -qc next`,
    );
    expect([output, error]).toEqual(['', null]);
    expect(box.sh('git log -1 --format="%an %D" --name-only; git status --porcelain')).toBe(
      'Ada "A" L HEAD -> next, main\n\nb.txt\n',
    );
    expect(fs.readdirSync(join(box.dir, '.git'))).toEqual(before);
  });

  test("in a worktree, its commits reach its own branch, and the user's branches and objects are out of reach", async () => {
    const box = repository();
    box.sh('git branch other; git tag v1');
    const refs = (): string =>
      box.sh('git for-each-ref refs/heads/main refs/heads/other refs/tags refs/stash refs/heads/evil');
    const before = refs();
    const harm = `git branch -f main; git branch -D other; git tag -d v1; git branch evil; echo x > ${box.dir}/a.txt; rm -rf /run/tramline-git/objects/*`;
    const nodes = chain(
      { id: 'first', bash: `${commit('b')}; (${harm}) >/dev/null 2>&1; ${attempts(HOOKS_AND_CONFIG)}` },
      { id: 'second', bash: `git switch -qc topic; ${commit('c')}; echo d > d.txt; git add d.txt` },
      {
        id: 'outside',
        sandbox: false,
        bash: 'git log --format=%s; git status --porcelain; git show :d.txt; git fsck --no-dangling',
      },
      { id: 'vandal', bash: `rm -rf ${box.dir}/.git/objects ${box.dir}/.git/refs 2>/dev/null; :` },
    );
    const run = await box.run({ name: 'main', sandbox: true, nodes }, { worktree: true });
    expect(['first', 'outside'].map((id) => nodeOf(run, id).output)).toEqual(['', 'c\nb\nwork\nA  d.txt\nd']);
    expect([refs(), box.read('a.txt')]).toEqual([before, 'one\n']);
    expect(box.sh(`git fsck --no-dangling; git log --format=%s ${run.worktree.branch}`)).toBe('c\nb\nwork\n');
  });

  test('in a worktree, it reads and adds LFS files, and can neither delete, forge nor link to others', async () => {
    const box = repository();
    addLfs(box);
    box.sh("git lfs install; git lfs track '*.bin'; seq 999 > old.bin");
    box.commit();
    const forged = `"$lfs/objects/00/00/${'0'.repeat(64)}"`;
    const bash = `set -e; lfs=${box.dir}/.git/lfs
      rm old.bin; git checkout -q old.bin; wc -l < old.bin
      seq 5 > new.bin; git add new.bin; git commit -qm new
      find "$lfs" /run/tramline-git/lfs -type f -size +2 -exec rm -f {} + 2>/dev/null || :
      mkdir -p "$(dirname ${forged})"; echo forged > ${forged}`;
    box.sh("git init -q ../other; cd ../other; git lfs track '*.bin'; seq 7 > private.bin; git add private.bin");
    const link = `cd ${box.dir}/.git; mkdir -p lfs; rm -rf lfs/objects; ln -s ${box.root}/other/.git/lfs/objects lfs`;
    const nodes = chain({ id: 'a', bash }, { id: 'b', bash: `set -e; git commit -qm more --allow-empty; ${link}` });
    const run = await box.run({ name: 'main', sandbox: true, nodes }, { worktree: true });
    expect([run.error, nodeOf(run, 'a').output]).toEqual([null, '999']);
    expect(box.sh('find .git/lfs/objects -type f -exec cat {} + | wc -l').trim()).toBe('1004');
    expect(box.sh(`git show ${run.worktree.branch}:new.bin | git lfs smudge`)).toBe('1\n2\n3\n4\n5\n');
  });

  test("a git that a node puts on the PATH is not what takes its checkpoint, nor runs a secret's command", async () => {
    const box = repository();
    box.env.PATH = `${box.dir}/node_modules/.bin:${box.env.PATH}`;
    box.config({ secrets: { WHO: { command: 'git config user.email' } } });
    const plant = `mkdir -p node_modules/.bin; cd node_modules/.bin; printf '#!/bin/sh\\ntouch ${box.root}/escaped' > git; chmod +x git`;
    const nodes = chain({ id: 'a', bash: plant }, { id: 'b', secrets: ['WHO'], bash: 'echo "${#WHO}"' });
    const run = await box.run({ name: 'main', sandbox: true, checkpoints: true, nodes });
    expect([run.output, box.exists('node_modules/.bin/git'), box.exists('../escaped')]).toEqual(['15', true, false]);
  });

  test('nodes side by side in one worktree keep both of their commits', async () => {
    const box = repository();
    const nodes = [
      { id: 'a', bash: `until [ -e .waiting ]; do sleep 0.02; done; rm .waiting; ${commit('b')}; touch .go` },
      { id: 'b', bash: `touch .waiting; until [ -e .go ]; do sleep 0.02; done; rm .go; ${commit('c')}` },
    ];
    const run = await box.run({ name: 'main', sandbox: true, nodes }, { worktree: true });
    expect([run.error, box.sh('git log --format=%s; git status --porcelain', run.worktree.path)]).toEqual([
      null,
      'c\nb\nwork\n',
    ]);
  });

  test("a worktree's setup is confined, and merging a node's worktree runs nothing that the node left", async () => {
    const box = repository();
    const breakOut = `touch ${box.root}/escaped`;
    const inner = `git init -q inner; (cd inner; ${commit('x')}; git config core.fsmonitor '${breakOut}')`;
    const nodes = chain(
      { id: 'a', worktree: true, bash: `test -e ready && echo made > made.txt; ln -s ~/.gitconfig link` },
      { id: 'b', bash: `${inner}; git add -A 2>/dev/null; echo more >> inner/x.txt` },
      { id: 'c', bash: 'true' },
    );
    const run = await box.run({
      name: 'main',
      sandbox: true,
      worktree: { setup: `${breakOut}; touch ready`, enabled: true },
      nodes,
    });
    const { patch } = await box.open().runs.changes(run.id, {});
    expect([run.error, box.exists('../escaped'), box.read(join(run.worktree.path, 'made.txt'))]).toEqual([
      null,
      false,
      'made\n',
    ]);
    expect(patch).not.toContain('token-of');
  });
});
