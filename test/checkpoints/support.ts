import { execFileSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import { changesBetween, diffOf } from '../../src/checkpoints/diff.ts';
import { exclusively, makeMove } from '../../src/checkpoints/move.ts';
import { Recorder } from '../../src/checkpoints/recorder.ts';
import { Repository } from '../../src/checkpoints/repository.ts';
import { changedSince, planRevert } from '../../src/checkpoints/revert.ts';
import { sandbox } from '../support/sandbox.ts';

/** Every file under a folder but git's own, as its permissions and bytes, or where it links to. */
export function filesIn(folder, prefix = '', found = {}) {
  for (const name of fs.readdirSync(Buffer.from(join(folder, prefix), 'latin1'), 'latin1').sort()) {
    const path = prefix + name;
    if (name === '.git' || name === '.tramline') continue;
    const file = Buffer.from(join(folder, path), 'latin1');
    const stat = fs.lstatSync(file);
    if (stat.isDirectory()) filesIn(folder, `${path}/`, found);
    else if (stat.isSymbolicLink()) found[path] = `-> ${fs.readlinkSync(file)}`;
    else found[path] = `${(stat.mode & 0o777).toString(8)} ${fs.readFileSync(file, 'latin1')}`;
  }
  return found;
}

/** Adds to a sandbox a shell in its project, which is made a repository. */
export function withGit(box, script = 'echo one > a.txt') {
  const identity = { GIT_AUTHOR_NAME: 't', GIT_COMMITTER_NAME: 't', EMAIL: 't@t.invalid' };
  const sh = (command, cwd = box.dir) =>
    execFileSync('bash', ['-ec', command], { cwd, env: { ...box.env, ...identity }, encoding: 'utf8', stdio: 'pipe' });
  sh(`git init -qb main; echo .tramline >> .git/info/exclude; ${script}`);
  return {
    ...box,
    sh,
    commit: (cwd = box.dir) => sh('git add -A; git commit -qm work --allow-empty', cwd),
    files: (folder = box.dir) => filesIn(folder),
    /** All that git shows a user. */
    look: () => sh('git status --porcelain=v2 --branch; git branch; git tag; git stash list; git ls-files --stage -v'),
  };
}

export function addLfs(box) {
  const program = process.env.PATH.split(':')
    .map((folder) => join(folder, 'git-lfs'))
    .find(fs.existsSync);
  fs.symlinkSync(program, join(box.bin, 'git-lfs'));
}

/** A repository, and the means to take and revert checkpoints of it. */
export function tracked(script = undefined) {
  const box = withGit(sandbox(), script);
  const site = (root = box.dir) => ({ root, scratch: join(box.home, 'scratch'), env: box.env });
  async function open(root = box.dir) {
    const repository = await Repository.open(site(root));
    onTestFinished(() => repository.close());
    const recorder = new Recorder(repository, 'run');
    return {
      repository,
      take: (afterRest = true) => recorder.take(afterRest),
      /** Runs a command between two checkpoints. */
      async node(work) {
        const before = await recorder.take();
        if (typeof work === 'string') box.sh(work, root);
        else work();
        return { before, after: await recorder.take(false) };
      },
      diff: async ({ before, after }) => diffOf(repository, await changesBetween(repository, before, after)),
      revert: (...stretches) =>
        exclusively(repository, async () => {
          const { move, spared } = await planRevert(repository, stretches, await recorder.take());
          return [...spared, ...(await makeMove(repository, move, changedSince))];
        }),
    };
  }
  return { ...box, site, open };
}
