// SQLite needs room to open a database and even to delete from it. So the home keeps a file that `prune` gives up.
import { randomBytes } from 'node:crypto';
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { statOf, writeWhole, writing } from '../workspace/files.ts';
import { HOME_ADVICE } from '../workspace/home.ts';

const RESERVE_BYTES = 1024 * 1024;

export function keepReserve(home: string): void {
  const file = join(home, 'reserve');
  try {
    // Zeros would take no room on a file system that compresses.
    if (!statOf(file)) writeWhole(file, randomBytes(RESERVE_BYTES));
  } catch {
    // There is no room for it yet. The next start tries again.
  }
}

/** Runs `work` with the reserve's room free. */
export async function usingReserve<Result>(home: string, work: () => Promise<Result>): Promise<Result> {
  const file = join(home, 'reserve');
  if (!statOf(file)) return work();
  writing(`the home ${home}`, HOME_ADVICE, () => rmSync(file, { force: true }));
  try {
    return await work();
  } finally {
    keepReserve(home);
  }
}
