// Runs git over a working tree that a node may have tampered with, without running anything that the node set up.
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, Refusal } from '../errors/refusal.ts';
import { realPath } from '../workspace/files.ts';
import { type GitCall, runGit } from '../workspace/git.ts';
import type { Environment } from '../workspace/types.ts';

export interface Site {
  /** The top of the working tree. */
  root: string;
  /** For a worktree that Tramline made, the checkout that it was made from. */
  owner?: string;
  /** Holds the git data of a folder that is no repository. */
  gitDir?: string;
  /** A folder of the home, which no node can write to, for Tramline's working files. */
  scratch: string;
  env: Environment;
}

export interface GitOptions extends Pick<GitCall, 'input' | 'accept' | 'settings'> {
  index?: string;
  env?: Environment;
}

/** A repository's `info/attributes` outranks every `.gitattributes`, so these turn off each conversion. */
const ATTRIBUTES = '* -text -eol -filter -ident -working-tree-encoding !diff !merge\n';
const SETTINGS = ['core.excludesfile', 'core.ignorecase', 'core.precomposeunicode', 'core.sharedrepository'];
const QUIET = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];
const NO_CONFIG = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1', GIT_ATTR_NOSYSTEM: '1' };
const OWN = ['core.fsync=objects', 'core.fsyncMethod=batch', 'core.splitIndex=false', 'index.skipHash=true'];
export const AUTHOR = { name: 'Tramline', email: 'tramline@localhost' };

/** Git with no hook and no file monitor. It has its own process group, so a kill of Tramline leaves no lock behind. */
export function quietGit(cwd: string, args: string[], env: Environment, options: GitOptions = {}): Promise<Buffer> {
  const { input, accept, settings = [] } = options;
  const inherited = Object.entries(env).filter(
    ([name]) => !/^GIT_(?!CONFIG_(?!PARAMETERS)|EXEC_PATH|SSH|SSL)/.test(name),
  );
  const whole = {
    ...Object.fromEntries(inherited),
    GIT_AUTHOR_NAME: AUTHOR.name,
    GIT_AUTHOR_EMAIL: AUTHOR.email,
    GIT_COMMITTER_NAME: AUTHOR.name,
    GIT_COMMITTER_EMAIL: AUTHOR.email,
    GIT_OPTIONAL_LOCKS: '0',
    GIT_TERMINAL_PROMPT: '0',
    LC_ALL: 'C',
    ...options.env,
  };
  return runGit(cwd, args, whole, { input, accept, settings: [...QUIET, ...settings], detached: true });
}

async function gitFolders({ root, gitDir, env }: Site): Promise<string[]> {
  const asked = ['--path-format=absolute', '--git-dir', '--git-common-dir', '--show-object-format'];
  const found = await quietGit(root, [`--git-dir=${gitDir ?? '.git'}`, 'rev-parse', ...asked], env);
  return found.toString().trim().split('\n');
}

export function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/**
 * A working tree and its repository's objects, seen through a git folder of Tramline's own. That folder has none of
 * the repository's configuration, so git runs no filter there and takes every file byte for byte.
 */
export class Repository {
  readonly site: Site;
  readonly root: string;
  readonly gitDir: string;
  readonly commonDir: string;
  readonly hash: string;
  /** What the umask leaves of 777. It is read from a folder that git made, so that every process finds the same. */
  readonly permissions: number;
  /** Tramline's own git folder, which lasts until `close`. */
  readonly folder: string;
  private settings: string[] = [];
  private files = 0;

  private constructor(site: Site, [gitDir = '', commonDir = '', hash = 'sha1']: string[]) {
    this.site = site;
    this.root = site.root;
    this.gitDir = gitDir;
    this.commonDir = commonDir;
    this.hash = hash;
    this.permissions = statSync(join(commonDir, 'objects')).mode & 0o777;
    mkdirSync(site.scratch, { recursive: true, mode: 0o700 });
    for (const name of readdirSync(site.scratch)) {
      const pid = /^git-(\d+)-/.exec(name)?.[1];
      if (pid && !isRunning(Number(pid)))
        rmSync(join(site.scratch, name), { recursive: true, force: true, maxRetries: 3 });
    }
    this.folder = mkdtempSync(join(site.scratch, `git-${process.pid}-`));
    for (const name of ['refs', 'info']) mkdirSync(join(this.folder, name));
    writeFileSync(join(this.folder, 'HEAD'), 'ref: refs/heads/none\n');
    writeFileSync(
      join(this.folder, 'config'),
      `[core]\nrepositoryFormatVersion=1\n[extensions]\nobjectFormat=${hash}\n`,
    );
    writeFileSync(join(this.folder, 'info', 'attributes'), ATTRIBUTES);
    for (const name of ['info/exclude', 'shallow']) symlinkSync(join(commonDir, name), join(this.folder, name));
  }

  static async open(site: Site): Promise<Repository> {
    if (!existsSync(site.root)) throw new Refusal('failed', `The folder ${site.root} is gone.`);
    const folders = await gitFolders(site);
    if (site.owner !== undefined) {
      const [gitDir = '', commonDir] = folders;
      const [, expected = ''] = await gitFolders({ ...site, root: site.owner });
      if (commonDir !== expected || dirname(realPath(gitDir)) !== realPath(join(expected, 'worktrees'))) {
        throw new Refusal('failed', `${site.root} is no longer a worktree of ${site.owner}.`);
      }
    }
    const repository = new Repository(site, folders);
    const listed = await repository.theirs(['config', '-z', '--get-regexp', '^core\\.'], { accept: 1 });
    const settings = shown(listed)
      .split('\0')
      .filter((entry) => SETTINGS.includes(entry.split('\n')[0] ?? ''));
    repository.settings = [...OWN, ...settings.map((entry) => entry.replace('\n', '='))];
    return repository;
  }

  /** Git in Tramline's own folder. */
  bytes(args: string[], options: GitOptions = {}): Promise<Buffer> {
    const env = {
      ...NO_CONFIG,
      GIT_CONFIG_COUNT: '0',
      GIT_DIR: this.folder,
      GIT_WORK_TREE: this.root,
      GIT_OBJECT_DIRECTORY: join(this.commonDir, 'objects'),
      GIT_INDEX_FILE: options.index ?? join(this.folder, 'no-index'),
      ...options.env,
    };
    return quietGit(this.root, args, this.site.env, { ...options, env, settings: this.settings });
  }

  /** The same, for output without its last newline, in which each character is a byte. */
  async git(args: string[], options?: GitOptions): Promise<string> {
    return (await this.bytes(args, options)).toString('latin1').replace(/\n$/, '');
  }

  /** Git in the repository's own folder. Only for commands that convert no file, such as those on refs. */
  async theirs(args: string[], options: GitOptions = {}): Promise<string> {
    const env = { GIT_DIR: this.gitDir, GIT_COMMON_DIR: this.commonDir, GIT_WORK_TREE: this.root, ...options.env };
    const output = await quietGit(this.root, args, this.site.env, { ...options, env });
    return output.toString('latin1').replace(/\n$/, '');
  }

  /** A name for a file that goes away at `close`. */
  scratchFile(): string {
    return join(this.folder, `file-${++this.files}`);
  }

  /** Where a path of the working tree is on the disk. */
  file(path: string): Buffer {
    return Buffer.concat([Buffer.from(`${this.root}/`), Buffer.from(path, 'latin1')]);
  }

  close(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }
}

export async function withRepository<Result>(
  site: Site,
  use: (repository: Repository) => Promise<Result>,
): Promise<Result> {
  const repository = await Repository.open(site);
  try {
    return await use(repository);
  } finally {
    repository.close();
  }
}

/** A file's name need not be UTF-8, so paths are kept as bytes, one to a character. This gives the text of one. */
export function shown(path: string): string {
  return Buffer.from(path, 'latin1').toString();
}

/** The entries of git's `-z` output. */
export function entriesOf(output: string): string[] {
  return output.split('\0').slice(0, -1);
}

export function asInput(entries: string[]): string {
  return entries.map((entry) => `${entry}\0`).join('');
}
