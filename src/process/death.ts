// When the process that executed a run died. A file in the run's folder tells it: the watcher empties the file at the
// death, so that its time is the answer, and whoever recovers the run writes that time into it.
import { appendFileSync, mkdirSync, readFileSync, utimesSync } from 'node:fs';
import { uptime } from 'node:os';
import { join } from 'node:path';
import { statOf } from '../workspace/files.ts';
import { emptyAtDeath } from './watcher.ts';

const deathFileOf = (runFolder: string): string => join(runFolder, 'died');

/** Sees to it that the time of this process's death will be known. */
export function expectDeath(runFolder: string): void {
  mkdirSync(runFolder, { recursive: true, mode: 0o700 });
  emptyAtDeath(deathFileOf(runFolder));
}

/** Call it before ending what the dead process left. The watcher would take those for ending by themselves, later on. */
export function settleDeath(runFolder: string): void {
  const file = deathFileOf(runFolder);
  const found = statOf(file);
  if (found?.size !== 0) return;
  try {
    appendFileSync(file, `${found.mtimeMs}\n`);
  } catch {
    // A full disk must not keep recovery from ending those processes. Even a write that fails moves the file's time.
    utimesSync(file, found.atimeMs / 1000, found.mtimeMs / 1000);
  }
}

/** If the machine itself went down, all that is known is that it was before the machine started again. */
export function timeOfDeath(runFolder: string): number | undefined {
  settleDeath(runFolder);
  const found = statOf(deathFileOf(runFolder));
  if (!found) return undefined;
  if (found.size === 0) return found.mtimeMs;
  const boot = Date.now() - uptime() * 1000;
  return Number.parseFloat(readFileSync(deathFileOf(runFolder), 'utf8')) || (found.mtimeMs < boot ? boot : undefined);
}
