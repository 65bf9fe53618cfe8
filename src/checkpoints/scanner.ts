// Asks git what differs from the index that checkpoints use, and asks no more than it has to.
import { dirname, join, relative } from 'node:path';
import { realPath } from '../workspace/files.ts';
import type { Contents } from './checkpoint.ts';
import { FolderWatch } from './folder-watch.ts';
import { entriesOf, type Repository, shown } from './repository.ts';
import { stampOf } from './their-index.ts';

const isRules = (path: string): boolean => /(^|\/)\.gitignore$/.test(path);

export class Scanner {
  /** What git ignores, as of the last `listIgnored`. A folder ends with a slash. */
  ignored: string[] = [];
  private readonly repository: Repository;
  private readonly index: string;
  /** Tramline's home, which may lie in the working tree. Its files are nobody's change. */
  private readonly home: string;
  private folders: FolderWatch;
  private untracked?: string[];
  private excludes = '';

  constructor(repository: Repository, index: string) {
    this.repository = repository;
    this.index = index;
    this.folders = new FolderWatch(repository);
    const home = relative(repository.root, realPath(dirname(repository.site.scratch)));
    this.home = Buffer.from(`${home}/`).toString('latin1');
  }

  private async list(...args: string[]): Promise<string[]> {
    return entriesOf(await this.repository.git(args, { index: this.index }));
  }

  /** Call it when the index gains or loses a path. */
  forget(): void {
    this.untracked = undefined;
  }

  /** `newRules` says that what is ignored may have changed. */
  async changedPaths(): Promise<{ paths: string[]; newRules: boolean }> {
    // To see whether a submodule is dirty, git would run in it, under the submodule's own configuration.
    const asked = this.list('diff-files', '-z', '--name-only', '--ignore-submodules=dirty');
    const excludes = stampOf(join(this.repository.commonDir, 'info', 'exclude'));
    const hasNewExcludes = excludes !== this.excludes;
    this.excludes = excludes;
    const listUntracked = (): Promise<string[]> => this.list('ls-files', '-z', '--others', '--exclude-standard');
    const hasChanged = this.folders.hasChanged(new Set([...this.ignored, this.home]));
    const known = hasChanged || hasNewExcludes ? undefined : this.untracked;
    const [changed, listed] = await Promise.all([asked, known ?? listUntracked()]);
    const newRules = hasNewExcludes || changed.some(isRules) || listed.some(isRules);
    this.untracked = known && newRules ? await listUntracked() : listed;
    return { paths: [...changed, ...this.untracked.filter((path) => !path.startsWith(this.home))], newRules };
  }

  async listIgnored(): Promise<void> {
    const options = ['--porcelain', '-z', '-uall', '--ignored=matching', '--no-renames', '--ignore-submodules=all'];
    const ignored = (await this.list('status', ...options)).flatMap((line) =>
      line.startsWith('!! ') ? line.slice(3) : [],
    );
    const now = new Set(ignored);
    // A folder that is no longer ignored has not been watched.
    if (this.ignored.some((path) => path.endsWith('/') && !now.has(path)))
      this.folders = new FolderWatch(this.repository);
    this.ignored = ignored;
  }

  async readHead(): Promise<Pick<Contents, 'head' | 'branch'>> {
    const { repository } = this;
    const found = await repository.theirs(['rev-parse', 'HEAD', '--symbolic-full-name', 'HEAD', '--'], { accept: 128 });
    const [head, name] = found.split('\n');
    const ref = name ?? (await repository.theirs(['symbolic-ref', 'HEAD']));
    return { head: name && head, branch: ref === 'HEAD' ? undefined : shown(ref.replace('refs/heads/', '')) };
  }
}
