// Where a project's memory is kept.
import { basename, dirname, join, relative } from 'node:path';
import type { MemoryEntry } from '../record/memory.ts';
import { digestOf, realPath, slugOf, statOf } from '../workspace/files.ts';
import { gitFoldersOf } from '../workspace/repository.ts';
import type { Place } from '../workspace/types.ts';

export type Change =
  /** `origin` names the writeback that drafted the entry. A resume of its node has the same one. */
  | { kind: 'add'; entry: MemoryEntry; origin?: string }
  | { kind: 'review'; entry: MemoryEntry }
  | { kind: 'forget'; entry: Pick<MemoryEntry, 'memoryId'> };

/** The changes that all the machines of a cluster have made, in one order. They are numbered from 1. */
export interface SharedChanges {
  after(number: number): Iterable<Change>;
  has(number: number): boolean;
  append(change: Change): number;
  replace(number: number, change: Change): void;
}

export interface MemoryLocation {
  file: string;
  /** Set on a cluster, where `file` is only this machine's index of these. */
  shared?: SharedChanges;
}

/** For a folder in a linked git worktree, the same folder in the repository's main checkout. */
function mainCheckoutOf({ project, env }: Place): string {
  const git = gitFoldersOf(project, env);
  if (!git || !statOf(join(git.top, '.git'))?.isFile()) return realPath(project);
  const { top, common } = git;
  return join(basename(common) === '.git' ? dirname(common) : common, relative(top, realPath(project)));
}

const known = new WeakMap<Place, MemoryLocation>();

function locate(place: Place): MemoryLocation {
  const project = mainCheckoutOf(place);
  const name = `${slugOf(basename(project))}-${digestOf(project).slice(0, 12)}`;
  return { file: join(place.home, 'memory', name, 'memory.db') };
}

export function localMemory(place: Place): MemoryLocation {
  const location = known.get(place) ?? locate(place);
  known.set(place, location);
  return location;
}
