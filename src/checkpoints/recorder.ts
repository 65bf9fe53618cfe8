// Takes checkpoints of one working tree. It keeps an index of its own, so each costs about one `git status`.
import { accessSync, constants, copyFileSync, existsSync, rmSync, type Stats, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import { type Checkpoint, CheckpointWriter, type Contents } from './checkpoint.ts';
import { Disk, SUBMODULE, unusualPermissions } from './disk.ts';
import { type Found, isSmall } from './overlay.ts';
import { asInput, entriesOf, quietGit, type Repository, shown } from './repository.ts';
import { Scanner } from './scanner.ts';
import { distrust, distrustConverted } from './seed.ts';
import { copyTheirIndex, type IndexEntry, listIndex, stampOf } from './their-index.ts';

const LARGEST_UNTRACKED = 50 * 1024 * 1024;
/** More than this in all is a build's output that nobody has ignored, or a home folder that is a repository. */
const MOST_UNTRACKED = { files: 200_000, bytes: 2 * 1024 ** 3 };
/** Git compares times by the second, so it misses a `chmod` in the same second as the change before it. */
const RECENT_MS = 2000;

export interface Taken extends Checkpoint {
  /** Each names a file that is left out for the first time. */
  notices: string[];
}

/** What is known of the user's index. */
interface Theirs {
  stamp: string;
  entries: Map<string, IndexEntry>;
  /** Absent if it has conflicts. */
  tree?: string;
}

function refuseTooMuch(sizes: number[]): void {
  if (sizes.length <= MOST_UNTRACKED.files && sizes.reduce((sum, size) => sum + size, 0) <= MOST_UNTRACKED.bytes)
    return;
  throw new Refusal(
    'failed',
    'There are over 200,000 untracked files, or over 2 GiB of them. Add what is not source to .gitignore.',
  );
}

export class Recorder {
  readonly repository: Repository;
  /** What the last checkpoint left out although git does not ignore it. */
  skipped: string[] = [];
  private readonly writer: CheckpointWriter;
  private readonly index: string;
  private readonly scanner: Scanner;
  private theirs?: Theirs;
  /** The tree of the index, while that is known. */
  private indexed?: string;
  private hidden: string[] = [];
  /** Files that the last checkpoint had and the index may not. Git does not list one of them that is gone. */
  private unindexed: string[] = [];
  private readonly recent = new Set<string>();
  private readonly modes = new Map<string, number>();
  private readonly told = new Set<string>();

  constructor(repository: Repository, run: string) {
    this.repository = repository;
    this.writer = new CheckpointWriter(repository, run);
    this.index = repository.scratchFile();
    this.scanner = new Scanner(repository, this.index);
  }

  /** One call at a time. `afterRest` says that the user may have been at work, and so may have new ignored files. */
  async take(afterRest = true): Promise<Taken> {
    for (let tries = 1; ; tries++) {
      try {
        const skipped = new Map<string, string>();
        const checkpoint = await this.record(afterRest, skipped);
        this.skipped = [...skipped.keys()].map(shown);
        const news = [...skipped].filter(([path]) => !this.told.has(path) && this.told.add(path));
        return { ...checkpoint, notices: news.map(([path, why]) => `Checkpoints leave out ${shown(path)}: ${why}.`) };
      } catch (error) {
        this.theirs = undefined;
        // A node beside this one may change a file while git is reading it.
        if (tries === 3) throw error;
      }
    }
  }

  /** Stores a checkpoint of files that are not on the disk yet. */
  write(contents: Contents): Promise<Checkpoint> {
    return this.writer.write(contents);
  }

  private git(args: string[], entries?: string[]): Promise<string> {
    return this.repository.git(args, { index: this.index, input: entries && asInput(entries) });
  }

  private async record(afterRest: boolean, skipped: Map<string, string>): Promise<Checkpoint> {
    const { scanner, theirs: before } = this;
    const theirs = await this.followTheirIndex();
    await this.revealHidden();
    if (afterRest || !this.indexed || theirs !== before) scanner.forget();
    const [{ head, branch }, { paths, newRules }] = await Promise.all([scanner.readHead(), scanner.changedPaths()]);
    const found = await this.sort(paths, theirs, skipped);
    const mayIgnoreMore = newRules || theirs !== before;
    const tree = !mayIgnoreMore && isSmall(found) ? this.indexed : undefined;
    const files = tree ?? (await this.updateIndex(found, mayIgnoreMore ? theirs : undefined));
    if (afterRest || mayIgnoreMore) await scanner.listIgnored();
    const contents: Contents = {
      files,
      staged: theirs.tree ?? (await this.repository.git(head ? ['rev-parse', `${head}^{tree}`] : ['mktree'])),
      unmerged: theirs.tree ? undefined : true,
      head,
      branch,
      leftOut: [...scanner.ignored, ...skipped.keys()].sort(),
      modes: Object.fromEntries([...this.modes].sort(([a], [b]) => (a < b ? -1 : 1))),
    };
    return this.writer.write(contents, tree && paths.length > 0 ? found : undefined);
  }

  /** The user's index says which ignored or large files are tracked all the same, and what a sparse checkout hides. */
  private async followTheirIndex(): Promise<Theirs> {
    const { repository, index, theirs: before } = this;
    const stamp = stampOf(join(repository.gitDir, 'index'));
    if (before?.stamp === stamp) return before;
    const copy = join(repository.folder, 'their-index');
    copyTheirIndex(repository, copy);
    const listed = await listIndex(repository, copy);
    const seeds = !before || this.hidden.length > 0 || listed.some(({ tag }) => tag.toUpperCase() === 'S');
    if (seeds) {
      for (const file of [index, `${index}.lock`]) rmSync(file, { force: true });
      if (existsSync(copy)) {
        copyFileSync(copy, index);
        utimesSync(index, new Date(), statSync(copy).mtime);
      }
      this.modes.clear();
      this.indexed = undefined;
    }
    const isUnmerged = listed.some(({ tag }) => tag.toUpperCase() === 'M');
    const added = seeds ? [] : listed.filter(({ path }) => !before.entries.has(path));
    const [tree, hidden] = await Promise.all([
      isUnmerged ? undefined : repository.git(['write-tree', '--missing-ok'], { index: copy }),
      seeds ? distrustConverted(repository, index, listed, (path, found) => this.note(path, found)) : [],
      distrust(repository, index, added),
    ]);
    if (added.length > 0) this.indexed = undefined;
    this.hidden = hidden;
    this.theirs = { stamp, tree, entries: new Map(listed.map((entry) => [entry.path, entry])) };
    return this.theirs;
  }

  private async revealHidden(): Promise<void> {
    const disk = new Disk(this.repository);
    const appeared = new Set(this.hidden.filter((path) => disk.stat(path)));
    this.hidden = this.hidden.filter((path) => !appeared.has(path));
    if (appeared.size > 0) await this.git(['update-index', '--no-skip-worktree', '-z', '--stdin'], [...appeared]);
  }

  private note(path: string, found: Stats | undefined): void {
    const permissions = unusualPermissions(this.repository, found);
    if (permissions === undefined) this.modes.delete(path);
    else this.modes.set(path, permissions);
    if (found && Date.now() - found.ctimeMs < RECENT_MS) this.recent.add(path);
    else this.recent.delete(path);
  }

  private async sort(paths: string[], theirs: Theirs, skipped: Map<string, string>): Promise<Found> {
    const disk = new Disk(this.repository);
    for (const path of [...this.recent, ...this.unindexed]) this.note(path, disk.stat(path));
    const { gone, present }: Found = { gone: [], present: [] };
    for (const listed of paths) {
      const path = listed.replace(/\/$/, '');
      const found = disk.stat(path);
      const isFile = found?.isFile() || found?.isSymbolicLink();
      const isRepository = found?.isDirectory() && disk.stat(`${path}/.git`);
      const why = found && (isFile || isRepository) && (await this.whyNot(path, found, theirs.entries.get(path)));
      if (why) skipped.set(isFile ? path : `${path}/`, why);
      const isHeld = (isFile || isRepository) && !why;
      this.note(path, isHeld ? found : undefined);
      if (isHeld && found) present.push([path, found]);
      else gone.push(path);
    }
    refuseTooMuch(present.flatMap(([path, found]) => (theirs.entries.has(path) ? [] : found.size)));
    this.unindexed = present.map(([path]) => path);
    return { gone, present };
  }

  /** Gives the index's tree. With `theirs`, it also drops what has come to be ignored, which an index would go on tracking. */
  private async updateIndex({ gone, present }: Found, theirs?: Theirs): Promise<string> {
    const update = async (options: string[], paths: string[]): Promise<void> => {
      if (paths.length === 0) return;
      this.indexed = undefined;
      this.scanner.forget();
      await this.git(['update-index', ...options, '-z', '--stdin'], paths);
    };
    this.unindexed = [];
    await update(['--force-remove'], gone);
    await update(
      ['--add', '--remove', '--replace'],
      present.map(([path]) => path),
    );
    if (theirs) {
      const matched = entriesOf(await this.git(['ls-files', '-z', '--cached', '--ignored', '--exclude-standard']));
      const ignored = matched.filter((path) => !theirs.entries.has(path));
      await update(['--force-remove'], ignored);
      for (const path of ignored) this.note(path, undefined);
    }
    this.indexed ??= await this.git(['write-tree', '--missing-ok']);
    return this.indexed;
  }

  private async whyNot(path: string, found: Stats, tracked: IndexEntry | undefined): Promise<string | undefined> {
    const { repository } = this;
    if (found.isDirectory()) {
      if (tracked?.mode === SUBMODULE) return undefined;
      const args = [`--git-dir=${shown(path)}/.git`, 'rev-parse', '--verify', 'HEAD'];
      const head = await quietGit(repository.root, args, repository.site.env, { accept: 128 });
      return head.length > 0 ? undefined : 'it is a repository with no commit';
    }
    if (!tracked && found.size > LARGEST_UNTRACKED) return 'it is untracked and over 50 MiB';
    try {
      if (found.isFile()) accessSync(repository.file(path), constants.R_OK);
      return undefined;
    } catch {
      return 'it cannot be read';
    }
  }
}
