// A checkout's checkpoints as one git bundle in the shared directory, from which any worker can make it again.
import { existsSync, mkdirSync, readdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { worktreeRef } from '../../changes/own-worktree.ts';
import { Workspace } from '../../changes/workspace.ts';
import { readCheckpoint, refsOf } from '../../checkpoints/checkpoint.ts';
import { makeMove } from '../../checkpoints/move.ts';
import type { Recorder } from '../../checkpoints/recorder.ts';
import type { Site } from '../../checkpoints/repository.ts';
import { planReset } from '../../checkpoints/revert.ts';
import { Failure } from '../../engine/failure.ts';
import { messageOf } from '../../errors/refusal.ts';
import { syncPath } from '../../store/values.ts';
import { realPath } from '../../workspace/files.ts';
import { git } from '../../workspace/git.ts';
import { ownWorktreePath } from '../../workspace/repository.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Repository } from '../shared/folder.ts';

/** The checkpoint of the files as they were last saved. */
const REF = 'refs/tramline/snapshot';

export async function mustGit(folder: string, args: string[], env: Environment): Promise<string> {
  const result = await git(folder, args, { ...env, GIT_TERMINAL_PROMPT: '0', LC_ALL: 'C' });
  if (result.ok) return result.output;
  throw new Failure(result.error, 'fatal');
}

export interface Saving {
  bundle: string;
  /** The bundle gets every checkpoint of the run, and not only the latest. */
  keepsAll: boolean;
  /** A node's worktree to save too. */
  worktree?: string;
  /** It is asked at the last moment. */
  mayReplace(): boolean;
}

/** A folder that is no repository keeps its git data beside it. */
export class WorkingTree {
  readonly path: string;
  /** The folder for nodes' own worktrees. */
  readonly worktrees: string;
  /** What has been noticed and not yet told to anybody. */
  readonly notices: string[] = [];
  private readonly folder: string;
  private readonly run: string;
  private readonly repository?: Repository;
  private readonly site: Site;
  /** The checkpoint and the refs that were last saved. */
  private saved?: { id: string; refs: string };

  constructor(folder: string, run: string, repository: Repository | undefined, site: Pick<Site, 'scratch' | 'env'>) {
    this.folder = join(realPath(dirname(folder)), folder.slice(dirname(folder).length));
    this.path = join(this.folder, 'tree');
    this.worktrees = join(this.folder, 'worktrees');
    this.run = run;
    this.repository = repository;
    this.site = { ...site, root: this.path, gitDir: repository ? undefined : join(this.folder, 'git') };
  }

  private get workspace(): Workspace {
    return Workspace.of(this.site, this.run);
  }

  private git(...args: string[]): Promise<string> {
    return mustGit(this.path, [`--git-dir=${this.site.gitDir ?? '.git'}`, '--work-tree=.', ...args], this.site.env);
  }

  private async ensureGitDir(): Promise<void> {
    const { gitDir, env } = this.site;
    if (gitDir && !existsSync(gitDir)) await mustGit(this.folder, ['init', '-q', '--bare', 'git'], env);
  }

  release(): void {
    this.workspace.release();
  }

  /** `mirror` is this worker's copy of the repository. */
  async restore(mirror: string | undefined, bundle: string | undefined): Promise<void> {
    const { repository } = this;
    this.release();
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.path, { recursive: true, mode: 0o700 });
    if (repository && mirror) await this.clone(mirror, repository);
    else if (bundle) await this.ensureGitDir();
    else return;
    if (bundle)
      await this.git('fetch', '-q', '--no-recurse-submodules', '--', bundle, '+refs/tramline/*:refs/tramline/*');
    await this.workspace.use(async (recorder) => {
      if (bundle) await this.putBack(recorder);
      this.saved = { id: (await recorder.take()).id, refs: '' };
    });
  }

  private async clone(mirror: string, { url, branch, commit }: Repository): Promise<void> {
    await mustGit(this.path, ['clone', '-q', '--no-checkout', '--', mirror, '.'], this.site.env);
    await this.git('remote', 'set-url', '--', 'origin', url);
    await this.git('checkout', '-q', '-B', branch, commit, '--');
    if (!existsSync(join(this.path, '.gitmodules'))) return;
    // Git refuses a submodule at a local path, lest a remote repository name one. This repository is at one itself.
    const local = isAbsolute(url) || url.startsWith('file:') ? ['-c', 'protocol.file.allow=always'] : [];
    await mustGit(
      this.path,
      [...local, 'submodule', '--quiet', 'update', '--init', '--recursive'],
      this.site.env,
    ).catch((error: unknown) => this.notices.push(`A submodule could not be checked out: ${messageOf(error)}`));
  }

  private async putBack(recorder: Recorder): Promise<void> {
    const { repository } = recorder;
    const id = await this.git('rev-parse', REF);
    if (!(await this.git('log', '-1', '--format=%b', '--ignore-missing', `${id}^`, '--')))
      return this.putBackConverted();
    const move = await planReset(repository, await recorder.take(), await readCheckpoint(repository, id));
    this.notices.push(...(await makeMove(repository, move, (names) => `These files are in the way: ${names}`)));
    // Reading the files puts those that LFS tracks into its store, where a push looks for them.
    if (this.repository) await this.git('update-index', '-q', '--refresh').catch(() => {});
  }

  /** The first release saved files as `git add` converts them, and its index commit has no notes. */
  private async putBackConverted(): Promise<void> {
    if (this.repository) {
      const branch = await this.git('log', '-1', '--format=%s', REF);
      await this.git('checkout', '-q', ...(branch === 'HEAD' ? ['--detach'] : ['-B', branch]), `${REF}^2`, '--');
    }
    await this.git('read-tree', '--reset', '-u', REF);
    if (this.repository) await this.git('read-tree', `${REF}^1`);
  }

  /** Whether the checkout's own files had changed. */
  async save({ bundle, keepsAll, worktree, mayReplace }: Saving): Promise<boolean> {
    if (this.saved === undefined && readdirSync(this.path).length === 0) return false;
    await this.ensureGitDir();
    const root = worktree && ownWorktreePath(this.worktrees, this.run, worktree);
    const own = root && existsSync(root) ? Workspace.of({ ...this.site, root, owner: this.path }, this.run) : undefined;
    const inWorktree = await own?.checkpoint(false);
    return this.workspace.use(async (recorder) => {
      const { repository } = recorder;
      const { id, notices } = await recorder.take(false);
      this.notices.push(...notices, ...(inWorktree?.notices ?? []));
      if (worktree && inWorktree)
        await repository.theirs(['update-ref', worktreeRef(this.run, worktree), inWorktree.id]);
      const refs = keepsAll ? await repository.theirs(['for-each-ref', `${refsOf(this.run)}/`]) : '';
      const hasChanged = id !== this.saved?.id;
      if (!hasChanged && refs === this.saved?.refs) return false;

      await repository.theirs(['update-ref', REF, id]);
      const partial = `${bundle}.${id}`;
      const revisions = [
        REF,
        ...(keepsAll ? [`--glob=${refsOf(this.run)}/*`] : []),
        ...(this.repository ? [`^${this.repository.commit}`] : []),
      ];
      mkdirSync(dirname(bundle), { recursive: true, mode: 0o700 });
      try {
        await repository.theirs(['bundle', 'create', '-q', partial, ...revisions]);
        syncPath(partial);
        if (!mayReplace()) return false;
        renameSync(partial, bundle);
        syncPath(dirname(bundle));
      } finally {
        rmSync(partial, { force: true });
      }
      this.saved = { id, refs };
      return hasChanged;
    });
  }
}
