// Reads the copy of a workflow's commands, scripts and instruction files that `tramline enable` made.
import { join } from 'node:path';
import type { LoadContext } from '../workflow/source.ts';
import { readText, statOf } from './files.ts';

type FindResource = LoadContext['findResource'];

/** Maps each `resourceKey` to a path within the copy. */
export const COPY_INDEX = 'index.json';

/** Names one search for a file, so that its result can be kept. */
export function resourceKey(...[kind, name, from, runtime]: Parameters<FindResource>): string {
  return JSON.stringify([kind, name, from.file, runtime === 'uv']);
}

export function findInCopy(folder: string, ...asked: Parameters<FindResource>): ReturnType<FindResource> {
  const index = join(folder, COPY_INDEX);
  const path: string | undefined = statOf(index) && JSON.parse(readText(index))[resourceKey(...asked)];
  if (!path) return { searched: [folder] };
  const file = join(folder, path);
  return { file, text: readText(file).replaceAll('\r\n', '\n') };
}
