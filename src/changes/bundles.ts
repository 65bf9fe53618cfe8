// On a cluster each checkout's checkpoints are kept as one git bundle in the shared directory.
import { cpSync, existsSync, readdirSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Repository } from '../checkpoints/repository.ts';

export const BUNDLE = 'snapshot.bundle';

function bundlesOf(runFolder: string): string[] {
  const folder = join(runFolder, 'checkouts');
  return (existsSync(folder) ? readdirSync(folder) : []).map((name) => join(folder, name, BUNDLE)).filter(existsSync);
}

/** A fork keeps the first run's bundles under other names, since its own checkouts start afresh. */
export function inheritBundles(runFolder: string, forkFolder: string): void {
  for (const bundle of bundlesOf(runFolder)) {
    cpSync(bundle, join(forkFolder, 'checkouts', `${basename(runFolder)}-${basename(dirname(bundle))}`, BUNDLE));
  }
}

/** Reads into a repository each bundle of the run that has something that it lacks. */
export async function fetchBundles(repository: Repository, runFolder: string): Promise<void> {
  for (const bundle of bundlesOf(runFolder)) {
    const ids = (await repository.theirs(['bundle', 'list-heads', bundle])).replace(/ .*/g, '');
    const found = await repository.git(['cat-file', '--batch-check=%(objecttype)'], { input: `${ids}\n` });
    if (found.includes('missing')) await repository.theirs(['bundle', 'unbundle', bundle]);
  }
}
