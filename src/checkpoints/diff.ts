// What differs between checkpoints: as a list of changes to work with, and as a patch to show.
import type { ChangedFile } from '../record/changes.ts';
import { type Checkpoint, leftOutOf, type Notes } from './checkpoint.ts';
import { type Entry, sameContent, sameEntry } from './disk.ts';
import { asInput, entriesOf, type Repository, shown } from './repository.ts';

/** A side is absent where the file is. */
export interface Change {
  path: string;
  from?: Entry;
  to?: Entry;
}

export interface Diff {
  files: ChangedFile[];
  patch: Buffer;
}

type Files = Pick<Checkpoint, 'files'> & Partial<Notes>;

const STATUSES: Record<string, ChangedFile['status']> = { A: 'added', D: 'deleted', R: 'renamed' };

export function reversed(changes: Change[]): Change[] {
  return changes.map(({ path, from, to }) => ({ path, from: to, to: from }));
}

export async function entriesIn(repository: Repository, { files, modes = {} }: Files): Promise<Map<string, Entry>> {
  const permissions = new Map(Object.entries(modes));
  return new Map(
    entriesOf(await repository.git(['ls-tree', '-r', '-z', '--full-tree', files])).map((line) => {
      const tab = line.indexOf('\t');
      const [mode = '', , id = ''] = line.slice(0, tab).split(' ');
      const path = line.slice(tab + 1);
      return [path, { mode, id, permissions: permissions.get(path) }];
    }),
  );
}

/** Every path whose content or permissions differ. */
export async function changesBetween(repository: Repository, a: Files, b: Files): Promise<Change[]> {
  const [before, after] = [new Map(Object.entries(a.modes ?? {})), new Map(Object.entries(b.modes ?? {}))];
  const args = ['diff-tree', '-r', '-z', '--ignore-submodules=none', a.files, b.files];
  const fields = a.files === b.files ? [] : entriesOf(await repository.git(args));
  const changes = new Map<string, Change>();
  for (let at = 0; at < fields.length; at += 2) {
    const [oldMode = '', newMode = '', oldId = '', newId = ''] = (fields[at] ?? '').slice(1).split(' ');
    const path = fields[at + 1] ?? '';
    const entry = (mode: string, id: string, permissions?: number): Entry | undefined =>
      Number(mode) === 0 ? undefined : { mode, id, permissions };
    changes.set(path, {
      path,
      from: entry(oldMode, oldId, before.get(path)),
      to: entry(newMode, newId, after.get(path)),
    });
  }
  const paths = [...before.keys(), ...after.keys()].filter(
    (path) => !changes.has(path) && before.get(path) !== after.get(path),
  );
  const entries = paths.length > 0 ? await entriesIn(repository, a) : undefined;
  for (const path of paths) {
    const from = entries?.get(path);
    if (from) changes.set(path, { path, from, to: { ...from, permissions: after.get(path) } });
  }
  return [...changes.values()];
}

/** The same, but a file that has only come to be left out is not taken for deleted, unless git tracked it. */
export async function editsBetween(repository: Repository, a: Checkpoint, b: Checkpoint): Promise<Change[]> {
  const changes = await changesBetween(repository, a, b);
  const isLeftOut = leftOutOf(b);
  const isDoubtful = ({ path, to }: Change): boolean => !to && isLeftOut(path);
  if (!changes.some(isDoubtful)) return changes;
  const tracked = await entriesIn(repository, { files: a.staged });
  return changes.filter((change) => !isDoubtful(change) || tracked.has(change.path));
}

/** Lists of changes, one after another, as one. `interrupted` has the paths that somebody else changed in between. */
export function combine(lists: Change[][]): { changes: Change[]; interrupted: string[] } {
  const all = new Map<string, Change>();
  const interrupted = new Set<string>();
  for (const change of lists.flat()) {
    const earlier = all.get(change.path);
    if (earlier && !sameEntry(earlier.to, change.from)) interrupted.add(change.path);
    all.set(change.path, earlier ? { ...earlier, to: change.to } : change);
  }
  return { changes: [...all.values()].filter(({ from, to }) => !sameEntry(from, to)), interrupted: [...interrupted] };
}

/** The input of `git update-index --index-info` that makes the changes. */
export function indexInfo(repository: Repository, changes: Change[]): string {
  const none = '0'.repeat(repository.hash === 'sha1' ? 40 : 64);
  const ordered = [...changes.filter(({ to }) => !to), ...changes.filter(({ to }) => to)];
  return asInput(ordered.map(({ path, to }) => `${to?.mode ?? 0} ${to?.id ?? none}\t${path}`));
}

/** A new index with the changes made to a tree, or to nothing. */
export async function indexWith(repository: Repository, changes: Change[], tree?: string): Promise<string> {
  const index = repository.scratchFile();
  if (tree) await repository.git(['read-tree', tree], { index });
  await repository.git(['update-index', '-z', '--index-info'], { index, input: indexInfo(repository, changes) });
  return index;
}

export async function treeWith(repository: Repository, changes: Change[], tree?: string): Promise<string> {
  return repository.git(['write-tree', '--missing-ok'], { index: await indexWith(repository, changes, tree) });
}

export async function diffOf(repository: Repository, all: Change[]): Promise<Diff> {
  const changes = all.filter(({ from, to }) => !sameContent(from, to));
  if (changes.length === 0) return { files: [], patch: Buffer.alloc(0) };
  const trees = await Promise.all([treeWith(repository, reversed(changes)), treeWith(repository, changes)]);
  const args = ['-c', 'core.quotePath=false', 'diff-tree', '-r', '--find-renames', '--ignore-submodules=none'];
  const [listing, patch] = await Promise.all([
    repository.git([...args, '-z', '--raw', '--numstat', ...trees]),
    repository.bytes([...args, '--patch', '--binary', ...trees]),
  ]);
  return { files: parseListing(entriesOf(listing)), patch };
}

/** Git lists the status of every file, and then the counts of every file in the same order. */
function parseListing(fields: string[]): ChangedFile[] {
  const files: ChangedFile[] = [];
  let at = 0;
  const next = (): string => shown(fields[at++] ?? '');
  while (fields[at]?.startsWith(':')) {
    const status = STATUSES[next().split(' ')[4]?.charAt(0) ?? ''] ?? 'modified';
    const from = status === 'renamed' ? next() : undefined;
    files.push({ path: next(), status, additions: 0, deletions: 0, ...(from !== undefined && { from }) });
  }
  for (const file of files) {
    const [additions, deletions] = next().split('\t');
    if (file.status === 'renamed') at += 2;
    if (additions === '-') file.binary = true;
    else Object.assign(file, { additions: Number(additions), deletions: Number(deletions) });
  }
  return files;
}
