// Works out how to take back what was done between checkpoints, and nothing else.
import { Refusal } from '../errors/refusal.ts';
import { type Checkpoint, leftOutOf } from './checkpoint.ts';
import { type Change, changesBetween, combine } from './diff.ts';
import { Disk, type Entry, sameEntry } from './disk.ts';
import { Conflict, type Move, type Position } from './move.ts';
import { type Repository, shown } from './repository.ts';

/** A time during which only the run worked on the files. */
export interface Stretch {
  before: Checkpoint;
  after: Checkpoint;
}

type View = (checkpoint: Checkpoint) => Parameters<typeof changesBetween>[1];

export const changedSince = (names: string): string =>
  `Nothing was restored, because somebody else has changed these files too: ${names}. Move those changes away, then try again.`;

const samePosition = (a: Position, b: Position): boolean => a.head === b.head && a.branch === b.branch;

/** The changes that lead back, and the paths among them that somebody else has changed too. */
async function waysBack(
  repository: Repository,
  stretches: Stretch[],
  now: Checkpoint,
  view: View,
): Promise<{ back: Change[]; theirs: string[] }> {
  const lists: Change[][] = [];
  for (const { before, after } of stretches) lists.push(await changesBetween(repository, view(before), view(after)));
  const { changes, interrupted } = combine(lists);
  // Each path's entry now follows from its entry at any one checkpoint, and from what has changed since that one.
  const current = new Map<string, Entry | undefined>();
  for (const [at, { after }] of stretches.entries()) {
    if (!lists[at]?.length) continue;
    for (const { path, to } of lists[at]) current.set(path, to);
    for (const { path, to } of await changesBetween(repository, view(after), view(now))) current.set(path, to);
  }
  const pending = changes.filter(({ path, from }) => !sameEntry(current.get(path), from));
  const mixed = new Set(interrupted);
  return {
    back: pending.map(({ path, from }) => ({ path, from: current.get(path), to: from })),
    theirs: pending
      .filter(({ path, to }) => mixed.has(path) || !sameEntry(current.get(path), to))
      .map(({ path }) => path),
  };
}

function positionBack(stretches: Stretch[], now: Checkpoint): Move['position'] {
  const moved = stretches.filter(({ before, after }) => !samePosition(before, after));
  const [first] = moved;
  if (!first || samePosition(first.before, now)) return undefined;
  if (moved.some(({ after }, at) => !samePosition(after, moved[at + 1]?.before ?? now))) {
    const name = now.branch === undefined ? 'HEAD' : `the branch ${now.branch}`;
    throw new Refusal(
      'conflict',
      `Nothing was restored, because the run made commits or switched branch, and somebody else has since moved ${name}. Take the run's commits back with git revert.`,
    );
  }
  const { head, branch } = first.before;
  return { from: { head: now.head, branch: now.branch }, to: { head, branch } };
}

/** Going back to a branch that the run left must not drop commits that were made on it since. */
async function requireUnmoved(
  repository: Repository,
  { from, to }: NonNullable<Move['position']>,
  stretches: Stretch[],
): Promise<void> {
  if (to.branch === undefined || to.branch === from.branch) return;
  const tip = await repository.theirs(['rev-parse', '--quiet', '--verify', `refs/heads/${to.branch}`], { accept: 1 });
  if (!tip || tip === to.head || stretches.some(({ after }) => after.head === tip)) return;
  throw new Refusal(
    'conflict',
    `Nothing was restored, because the branch ${to.branch} has new commits since the run left it.`,
  );
}

/** `spared` has the files that stay because they are ignored or too large. Throws if somebody else's work is in the way. */
export async function planRevert(
  repository: Repository,
  stretches: Stretch[],
  now: Checkpoint,
): Promise<{ move: Move; spared: string[] }> {
  const { back, theirs } = await waysBack(repository, stretches, now, (checkpoint) => checkpoint);
  // A file that a node stopped ignoring looks new, but it may be the user's.
  const wasLeftOut = leftOutOf(...stretches.map(({ before }) => before));
  const isLeftOut = leftOutOf(now);
  const isSpared = ({ path, from, to }: Change): boolean =>
    to ? !from && isLeftOut(path) && exists(repository, path) : wasLeftOut(path);
  const spared = new Set(back.filter(isSpared).map(({ path }) => path));
  const conflicts = theirs.filter((path) => !spared.has(path));
  if (conflicts.length > 0) throw new Conflict(conflicts, changedSince);

  const position = positionBack(stretches, now);
  if (position) await requireUnmoved(repository, position, stretches);
  const index = await waysBack(repository, stretches, now, ({ staged }) => ({ files: staged }));
  const restaged = new Set(index.theirs);
  const staged = now.unmerged ? [] : index.back.filter(({ path }) => !restaged.has(path));
  return {
    move: { files: back.filter(({ path }) => !spared.has(path)), staged, position },
    spared: [...spared].map(shown),
  };
}

function exists(repository: Repository, path: string): boolean {
  return new Disk(repository).stat(path) !== undefined;
}

/** The move that makes a working tree as a checkpoint has it, whatever it is now. */
export async function planReset(repository: Repository, now: Checkpoint, wanted: Checkpoint): Promise<Move> {
  const [files, staged] = await Promise.all([
    changesBetween(repository, now, wanted),
    changesBetween(repository, { files: now.staged }, { files: wanted.staged }),
  ]);
  const [from, to] = [now, wanted].map(({ head, branch }) => ({ head, branch }));
  return { files, staged, position: from && to && !samePosition(from, to) ? { from, to } : undefined };
}
