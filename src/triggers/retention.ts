// `retention` in the home's config.
import type { Core } from '../app/core.ts';
import { prune } from '../app/prune.ts';
import { readHomeConfig } from '../workspace/config.ts';
import { removeUnusedCopies } from './copy.ts';

const LONGEST_PAUSE_MS = 3_600_000;
/** The config may gain the key at any time. */
const UNSET_PAUSE_MS = 20_000;

/** Prunes what is older than the config says, and gives how long to wait before doing so again. */
export async function keepRetention(core: Core): Promise<number> {
  const { retentionMs } = await readHomeConfig(core.place);
  if (retentionMs === undefined) return UNSET_PAUSE_MS;
  await prune(core.place, () => core, { olderThanMs: retentionMs });
  removeUnusedCopies(core.store);
  return Math.min(retentionMs / 2, LONGEST_PAUSE_MS);
}
