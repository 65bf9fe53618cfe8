// A checkpoint is a commit of the files. Its subject is the branch, and its parents are a commit of the index and HEAD.
import { Refusal } from '../errors/refusal.ts';
import { commitOverlay, type Found } from './overlay.ts';
import { type Repository, shown } from './repository.ts';

const LOOSE_REFS = 20;

/** What a tree cannot hold. It is the message of the index's commit, which most checkpoints share with the last. */
export interface Notes {
  /** What was there and is not held: ignored files, large ones and empty repositories. A folder ends with a slash. */
  leftOut: string[];
  /** The permissions of each file that has other ones than git would give it. */
  modes: Record<string, number>;
  /** The index had conflicts, so HEAD's files stand in for it. */
  unmerged?: true;
}

export interface Contents extends Notes {
  files: string;
  staged: string;
  /** Absent before the first commit. */
  head?: string;
  /** Absent when HEAD is detached. */
  branch?: string;
}

export interface Checkpoint extends Contents {
  id: string;
}

export function refsOf(run: string): string {
  return `refs/tramline/${run}`;
}

/** Commits get the date of HEAD, so that the same contents always have the same id. */
export function commitTree(
  repository: Repository,
  tree: string,
  parents: string[],
  message: string,
  date = '0',
): Promise<string> {
  const env = { GIT_AUTHOR_DATE: `@${date} +0000`, GIT_COMMITTER_DATE: `@${date} +0000` };
  const input = Buffer.from(message).toString('latin1');
  return repository.git(['commit-tree', ...parents.flatMap((id) => ['-p', id]), tree], { input, env });
}

/** Stores the checkpoints of one run, each under a ref that keeps it from `git gc`. */
export class CheckpointWriter {
  private readonly repository: Repository;
  private readonly run: string;
  private index?: { key: string; id: string; date?: string };
  private last?: string;
  private readonly loose = new Set<string>();

  constructor(repository: Repository, run: string) {
    this.repository = repository;
    this.run = run;
  }

  /** `changed` are files to take from the disk, in place of what the tree `files` has. */
  async write(contents: Contents, changed?: Found): Promise<Checkpoint> {
    const { repository } = this;
    const { files, staged, head, branch = 'HEAD', leftOut, modes, unmerged } = contents;
    const heads = head ? [head] : [];
    const notes = `index\n\n${JSON.stringify({ leftOut, modes, unmerged } satisfies Notes)}\n`;
    const indexKey = `${staged} ${head} ${notes}`;
    if (this.index?.key !== indexKey) {
      const date = head && (await repository.git(['log', '-1', '--format=%ct', head, '--']));
      this.index = { key: indexKey, date, id: await commitTree(repository, staged, heads, notes, date) };
    }
    const about = { parents: [this.index.id, ...heads], message: `${branch}\n`, date: this.index.date };
    const made = changed
      ? await commitOverlay(repository, files, changed, about)
      : { files, id: await commitTree(repository, files, about.parents, about.message, about.date) };
    if (made.id !== this.last) await this.keep(made.id);
    this.last = made.id;
    return { ...contents, ...made };
  }

  /** A ref is a file, so now and then one commit takes the place of several refs, as the child of their checkpoints. */
  private async keep(id: string): Promise<void> {
    const { repository, run, loose } = this;
    await keepAll(repository, run, [id]);
    if (loose.add(id).size < LOOSE_REFS) return;
    const ids = [...loose];
    loose.clear();
    await keepAll(repository, run, [
      await commitTree(repository, await repository.git(['mktree']), ids, 'Checkpoints\n', this.index?.date),
    ]);
    // This needs the lock on packed refs, which the user's git may hold. The refs then simply stay.
    await repository.theirs(['update-ref', '--stdin'], {
      input: ids.map((one) => `delete ${refsOf(run)}/${one}\n`).join(''),
      accept: 128,
    });
  }
}

export async function keepAll(repository: Repository, run: string, ids: string[]): Promise<void> {
  const settings = ['-c', 'core.logAllRefUpdates=false', '-c', 'core.filesRefLockTimeout=2000'];
  const input = [...new Set(ids)].map((id) => `update ${refsOf(run)}/${id} ${id}\n`).join('');
  await repository.theirs([...settings, 'update-ref', '--stdin'], { input });
}

export async function deleteCheckpoints(repository: Repository, run: string): Promise<void> {
  const input = await repository.theirs(['for-each-ref', '--format=delete %(refname)', `${refsOf(run)}/`]);
  if (input) await repository.theirs(['update-ref', '--stdin'], { input: `${input}\n` });
}

export async function readCheckpoint(repository: Repository, id: string): Promise<Checkpoint> {
  const read = (commit: string): Promise<string[]> =>
    repository
      .git(['log', '-1', '--format=%T%x00%P%x00%s%x00%b', commit, '--'])
      .then((text) => shown(text).split('\0'));
  const [[files = '', parents = '', branch], [staged = '', , , notes]] = await Promise.all([
    read(id),
    read(`${id}^`),
  ]).catch(() => {
    throw new Refusal('failed', `The checkpoint ${id.slice(0, 12)} is no longer in the repository ${repository.root}.`);
  });
  // An earlier release wrote Temporal's snapshots without notes.
  const noted: Notes = notes?.trim() ? JSON.parse(notes) : { leftOut: [], modes: {} };
  return { ...noted, id, files, staged, head: parents.split(' ')[1], branch: branch === 'HEAD' ? undefined : branch };
}

/** `a/b/c` gives `a` and `a/b`. */
export function foldersOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

/** Tells whether a path was on the disk, or in a folder that was, without any of these checkpoints holding it. */
export function leftOutOf(...checkpoints: Notes[]): (path: string) => boolean {
  const all = new Set(checkpoints.flatMap(({ leftOut }) => leftOut));
  return (path) => all.has(path) || foldersOf(`${path}/`).some((folder) => all.has(`${folder}/`));
}
