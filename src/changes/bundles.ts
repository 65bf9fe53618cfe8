// On a cluster each checkout's checkpoints are kept as one git bundle in the shared directory.
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Repository } from '../checkpoints/repository.ts';

export const BUNDLE = 'snapshot.bundle';

/** Reads into a repository each bundle of the run that has something that it lacks. */
export async function fetchBundles(repository: Repository, runFolder: string): Promise<void> {
  const folder = join(runFolder, 'checkouts');
  const bundles = (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name, BUNDLE));
  for (const bundle of bundles.filter(existsSync)) {
    const ids = (await repository.theirs(['bundle', 'list-heads', bundle])).replace(/ .*/g, '');
    const found = await repository.git(['cat-file', '--batch-check=%(objecttype)'], { input: `${ids}\n` });
    if (found.includes('missing')) await repository.theirs(['bundle', 'unbundle', bundle]);
  }
}
