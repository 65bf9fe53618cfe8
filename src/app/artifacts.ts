import { readdirSync, realpathSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import type { Artifact } from '../record/record.ts';
import { artifactsDirOf } from '../runtime/context.ts';
import type { StoredRun } from '../store/store.ts';
import { isInside, statOf } from '../workspace/files.ts';
import type { Core } from './core.ts';

const MOST_LISTED = 5000;

/** Regular files only: a link may lead anywhere. */
export function listArtifacts({ store }: Core, run: StoredRun): Artifact[] {
  const root = artifactsDirOf(store.folder(run.id));
  const found: Artifact[] = [];
  const folders = statOf(root)?.isDirectory() ? [root] : [];
  for (const folder of folders) {
    if (found.length >= MOST_LISTED) break;
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      const stat = entry.isFile() ? statOf(path) : undefined;
      if (stat) found.push({ path: relative(root, path), bytes: stat.size, modifiedAt: stat.mtime.toISOString() });
    }
  }
  return found.sort((a, b) => (a.path < b.path ? -1 : 1));
}

export function artifactFile({ store }: Core, run: StoredRun, path: string): string {
  const root = artifactsDirOf(join(realpathSync(store.home), relative(store.home, store.folder(run.id))));
  const file = resolve(root, path);
  const exists = !path.includes('\0') && isInside(root, file) && statOf(file)?.isFile();
  if (exists && isInside(root, realpathSync(file))) return realpathSync(file);
  throw new Refusal('not-found', `The run ${run.id} has no artifact "${path}".`);
}
