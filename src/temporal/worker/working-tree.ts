// A checkout's working tree as one git bundle in the shared directory, from which any worker can make it again.
import { copyFileSync, existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Failure } from '../../engine/failure.ts';
import { messageOf } from '../../errors/refusal.ts';
import { syncPath } from '../../store/values.ts';
import { git } from '../../workspace/git.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Repository } from '../shared/folder.ts';

const REF = 'refs/tramline/snapshot';
const AUTHOR = ['-c', 'user.name=Tramline', '-c', 'user.email=tramline@localhost', '-c', 'commit.gpgSign=false'];

export async function mustGit(folder: string, args: string[], env: Environment, index?: string): Promise<string> {
  const result = await git(folder, args, { ...env, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' }, index);
  if (result.ok) return result.output;
  throw new Failure(result.error, 'fatal');
}

/**
 * The saved tree is a commit of every file that is not ignored. Its subject is the branch, and its parents are
 * a commit of the index and then HEAD. A folder that is no repository keeps its git data beside it.
 */
export class WorkingTree {
  readonly path: string;
  private readonly folder: string;
  private readonly repository?: Repository;
  private readonly env: Environment;
  /** What was last saved. */
  private saved?: string;

  constructor(folder: string, repository: Repository | undefined, env: Environment) {
    this.folder = folder;
    this.path = join(folder, 'tree');
    this.repository = repository;
    this.env = env;
  }

  private git(args: string[], index?: string): Promise<string> {
    const gitDir = this.repository ? join(this.path, '.git') : join(this.folder, 'git');
    return mustGit(this.path, [`--git-dir=${gitDir}`, `--work-tree=${this.path}`, ...AUTHOR, ...args], this.env, index);
  }

  private async ensureGitDir(): Promise<void> {
    if (!existsSync(join(this.folder, 'git'))) await mustGit(this.folder, ['init', '-q', '--bare', 'git'], this.env);
  }

  /** `mirror` is this worker's copy of the repository. */
  async restore(mirror: string | undefined, bundle: string | undefined): Promise<void> {
    const { repository } = this;
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    if (repository && mirror) {
      await mustGit(this.path, ['clone', '-q', '--no-checkout', '--', mirror, '.'], this.env);
      await this.git(['remote', 'set-url', '--', 'origin', repository.url]);
      await this.git(['checkout', '-q', '-B', repository.branch, repository.commit, '--']);
    } else if (bundle) {
      await this.ensureGitDir();
    } else {
      return;
    }
    if (bundle) await this.apply(bundle);
    this.saved = (await this.capture()).join(' ');
  }

  private async apply(bundle: string): Promise<void> {
    await this.git(['fetch', '-q', '--', bundle, `+${REF}:${REF}`]);
    if (this.repository) {
      const branch = await this.git(['log', '-1', '--format=%s', REF]);
      await this.git(['checkout', '-q', ...(branch === 'HEAD' ? ['--detach'] : ['-B', branch]), `${REF}^2`, '--']);
    }
    await this.git(['read-tree', '--reset', '-u', REF]);
    if (this.repository) await this.git(['read-tree', `${REF}^1`]);
  }

  /** What git cannot hold, such as an inner repository with no commit, is left out and fails no node. */
  private async addAll(index?: string): Promise<void> {
    await this.git(['add', '--all', '--ignore-errors'], index).catch((error: unknown) => {
      if (/^fatal:/m.test(messageOf(error))) throw error;
    });
  }

  /** The trees of the files and of the index, then HEAD and its branch. */
  private async capture(): Promise<string[]> {
    if (!this.repository) {
      await this.ensureGitDir();
      await this.addAll();
      return [await this.git(['write-tree'])];
    }
    // Working on a copy leaves the node's own index, and its lock, alone.
    const index = join(this.folder, 'index');
    copyFileSync(join(this.path, '.git', 'index'), index);
    // A branch with no commit yet comes back as a detached HEAD.
    const unborn = `${this.repository.commit}\nHEAD`;
    const head = (await this.git(['rev-parse', 'HEAD', '--abbrev-ref', 'HEAD']).catch(() => unborn)).split('\n');
    // An index with conflicts has no tree.
    const staged = await this.git(['write-tree'], index).catch(() => 'HEAD^{tree}');
    await this.addAll(index);
    return [await this.git(['write-tree'], index), staged, ...head];
  }

  /** Whether there was a change to save. `mayReplace` is asked at the last moment. */
  async save(bundle: string, mayReplace: () => boolean): Promise<boolean> {
    if (this.saved === undefined && readdirSync(this.path).length === 0) return false;
    const state = await this.capture();
    if (state.join(' ') === this.saved) return false;
    const [files = '', staged, head, branch = 'HEAD'] = state;
    const parents = staged && head ? [await this.git(['commit-tree', '-m', 'index', '-p', head, staged]), head] : [];
    const commit = await this.git(['commit-tree', '-m', branch, ...parents.flatMap((id) => ['-p', id]), files]);
    await this.git(['update-ref', REF, commit]);
    const partial = `${bundle}.${commit}`;
    mkdirSync(dirname(bundle), { recursive: true, mode: 0o700 });
    try {
      await this.git([
        'bundle',
        'create',
        '-q',
        partial,
        REF,
        ...(this.repository ? [`^${this.repository.commit}`] : []),
      ]);
      syncPath(partial);
      if (!mayReplace()) return false;
      renameSync(partial, bundle);
      syncPath(dirname(bundle));
    } finally {
      rmSync(partial, { force: true });
    }
    this.saved = state.join(' ');
    return true;
  }
}
