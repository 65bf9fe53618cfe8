// A worktree shares its objects and branches with the user's checkout, and no mount can let git add to those and not
// delete from them. So a sandboxed node works on a copy of the git folder, which borrows the real objects read-only.
// When it ends, its commits, its LFS files and its index are carried over.
import * as fs from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { quietGit } from '../checkpoints/repository.ts';
import { messageOf } from '../errors/refusal.ts';
import { exitWithin, keepErrors } from '../process/finish.ts';
import { launch } from '../process/launch.ts';
import type { Confiner } from '../process/types.ts';
import { statOf } from '../workspace/files.ts';
import type { Place } from '../workspace/types.ts';
import { makeFolder, readPlainFile, removeFolder } from './folder.ts';
import { alternatesOf, type GitFolders, lineOf } from './git.ts';
import { carryLfsObjects, LFS_OBJECTS } from './lfs.ts';
import { entryAt, type View } from './view.ts';

/** Where the node sees the real objects. Git LFS looks for its own beside those that a repository borrows. */
const BORROWED = '/run/tramline-git';
const OBJECTS = join(BORROWED, 'objects');
const SHARED = ['HEAD', 'config', 'info', 'refs', 'packed-refs', 'reftable', 'shallow'];
const CARRIED = ['index', 'MERGE_HEAD', 'MERGE_MSG', 'MERGE_MODE'];
const EXPORT_TIMEOUT_MS = 10 * 60_000;

/** Runs in the sandbox, because the copy's config is the node's. $1 is the folder to fill, and $2 the last commit carried. */
const EXPORT = `set -e; out=$1
for name in ${CARRIED.join(' ')}; do if [ -f "$GIT_DIR/$name" ]; then cp -p "$GIT_DIR/$name" "$out"; fi; done
git symbolic-ref -q HEAD >"$out/branch" || :
git rev-parse -q --verify HEAD >"$out/commit" || :
{ cat "$out/commit" "$out/MERGE_HEAD" 2>/dev/null || :; if [ -n "$2" ]; then echo "^$2"; fi; } |
  GIT_INDEX_FILE="$out/index" git pack-objects -q --revs --local --indexed-objects --stdout >"$out/pack"`;

/** By the worktree's git folder. Nodes that run side by side in one worktree share a copy. */
const copies = new Map<string, PrivateGit>();

export class PrivateGit {
  private readonly git: GitFolders;
  private readonly place: Place;
  private readonly folder: string;
  private readonly own: string;
  private readonly branch: string;
  private users = 0;
  private commit = '';
  private stamp = '';
  private queue: Promise<unknown>;

  private constructor(git: GitFolders, place: Place) {
    this.git = git;
    this.place = place;
    this.folder = makeFolder(place.home);
    this.own = join(this.folder, relative(git.common, git.own));
    this.branch = /^ref: (.+)$/.exec(lineOf(join(git.own, 'HEAD')) ?? '')?.[1] ?? '';
    this.queue = this.copy();
  }

  /** Call `leave` whatever happens next. */
  static join(git: GitFolders, place: Place): PrivateGit {
    const copy = copies.get(git.own) ?? new PrivateGit(git, place);
    copies.set(git.own, copy);
    copy.users++;
    return copy;
  }

  private run(args: string[], input?: number): Promise<string> {
    const { top, own } = this.git;
    return quietGit(top, [`--git-dir=${own}`, ...args], this.place.env, { input }).then((out) => out.toString().trim());
  }

  private async copy(): Promise<void> {
    const { common, own } = this.git;
    const isWanted = (path: string): boolean => !path.endsWith('.lock') && path !== join(own, 'modules');
    const options = { recursive: true, preserveTimestamps: true, verbatimSymlinks: true, filter: isWanted };
    const parts = [...SHARED.map((name) => join(common, name)).filter(statOf), own];
    for (let tries = 3; ; tries--) {
      try {
        for (const part of parts) fs.cpSync(part, join(this.folder, relative(common, part)), options);
        break;
      } catch (error) {
        // Git may delete a ref while they are being listed.
        if (tries === 0) throw error;
      }
    }
    fs.mkdirSync(join(this.folder, 'objects/info'), { recursive: true });
    fs.writeFileSync(join(this.folder, 'objects/info/alternates'), [OBJECTS, ...alternatesOf(this.git), ''].join('\n'));
    // The index is carried over as one file.
    fs.rmSync(join(this.folder, 'config'), { force: true });
    fs.writeFileSync(
      join(this.folder, 'config'),
      `${fs.readFileSync(join(common, 'config'))}\n[core]\nsplitIndex = false\n`,
    );
    this.stamp = this.stampNow();
    this.commit = await this.run(['rev-parse', '-q', '--verify', 'HEAD']).catch(() => '');
  }

  async show(view: View): Promise<void> {
    await this.queue;
    const { common, own } = this.git;
    view.rules.set(common, { access: 'write', source: this.folder });
    view.rules.set(OBJECTS, { access: 'read', source: join(common, 'objects') });
    view.rules.set(join(common, 'config'), { access: 'read', source: join(this.folder, 'config') });
    for (const path of [join(common, 'hooks'), join(own, 'modules')].filter(statOf))
      view.rules.set(path, { access: 'read' });
    const lfs = join(common, LFS_OBJECTS);
    if (entryAt(join(common, 'lfs'))?.isDirectory() && entryAt(lfs)?.isDirectory())
      view.rules.set(join(BORROWED, LFS_OBJECTS), { access: 'read', source: lfs });
  }

  /** Changes when there may be something to carry over. */
  private stampNow(): string {
    const inOwn = ['HEAD', 'reftable', ...CARRIED].map((name) => join(this.own, name));
    const inCommon = ['packed-refs', 'reftable', this.branch].map((name) => join(this.folder, name));
    return JSON.stringify([...inOwn, ...inCommon].map(entryAt).map((one) => one && [one.ino, one.size, one.ctimeMs]));
  }

  private async exportTo(out: string, sandbox: Confiner): Promise<void> {
    const env = { PATH: this.place.env.PATH, GIT_DIR: this.git.own };
    const command = { shell: '/bin/sh', source: EXPORT, args: ['sh', out, this.commit] };
    const running = launch(command, { cwd: this.git.top, env, sandbox });
    const errors = keepErrors(running, 1000);
    const { code } = await exitWithin(running, EXPORT_TIMEOUT_MS);
    if (code !== 0 || !entryAt(join(out, 'pack'))?.isFile())
      throw new Error(errors().trim() || 'git could not pack them');
  }

  /** A node that left the branch moves it only forwards. Elsewhere the worktree follows with a detached HEAD. */
  private async moveTo(commit: string, branch: string): Promise<void> {
    if (commit === this.commit || !/^[\da-f]{40,64}$/.test(commit)) return;
    const isAhead = (): Promise<boolean> =>
      this.run(['merge-base', '--is-ancestor', this.commit, commit]).then(
        () => true,
        () => false,
      );
    const detach = branch === this.branch || (await isAhead()) ? [] : ['--no-deref'];
    await this.run(['update-ref', '-m', 'sandbox', ...detach, 'HEAD', commit, this.commit]);
    this.commit = commit;
  }

  private async carryOver(withFolder: (out: string) => Confiner): Promise<void> {
    const stamp = this.stampNow();
    if (stamp === this.stamp) return;
    const out = makeFolder(this.place.home);
    let pack: number | undefined;
    try {
      await this.exportTo(out, withFolder(out));
      pack = fs.openSync(join(out, 'pack'), 'r');
      await this.run(['unpack-objects', '-q', '--strict'], pack);
      await carryLfsObjects(this.folder, this.git.common);
      await this.moveTo(lineOf(join(out, 'commit')) ?? '', lineOf(join(out, 'branch')) ?? '');
      for (const name of CARRIED) carryFile(join(out, name), join(this.git.own, name));
      this.stamp = stamp;
    } catch (error) {
      throw new Error(
        `Its commits could not be carried out of the sandbox, though its files are there: ${messageOf(error)}`,
      );
    } finally {
      if (pack !== undefined) fs.closeSync(pack);
      await removeFolder(out);
    }
  }

  /** `withFolder` gives the node's sandbox with one more folder to write. It is absent if that was never opened. */
  async leave(withFolder?: (out: string) => Confiner): Promise<void> {
    const done = this.queue.then(() => withFolder && this.carryOver(withFolder));
    this.queue = done.catch(() => {});
    try {
      await done;
    } finally {
      if (--this.users === 0) {
        copies.delete(this.git.own);
        await removeFolder(this.folder);
      }
    }
  }
}

/** Under git's own lock. The time is kept, because git trusts an index's entries only if they are older than it. */
function carryFile(from: string, to: string): void {
  const content = readPlainFile(from);
  if (!content) return void (basename(to) === 'index' || fs.rmSync(to, { force: true }));
  const { atime, mtime } = fs.statSync(from);
  const lock = join(dirname(to), `${basename(to)}.lock`);
  fs.writeFileSync(lock, content, { flag: 'wx' });
  fs.utimesSync(lock, atime, mtime);
  fs.renameSync(lock, to);
}
