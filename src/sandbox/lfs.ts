// Git LFS commits only a file's hash, and keeps its content in a store beside git's objects.
import { createHash } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { realPath, statOf } from '../workspace/files.ts';
import { entriesOf } from '../workspace/layers.ts';
import { newName } from './folder.ts';

export const LFS_OBJECTS = 'lfs/objects';

const pathOf = (gitDir: string, hash: string): string =>
  join(gitDir, LFS_OBJECTS, hash.slice(0, 2), hash.slice(2, 4), hash);

/** Each is two folders deep. */
function hashesIn(folder: string, depth = 2): string[] {
  return entriesOf(folder).flatMap((entry) => {
    if (depth > 0) return entry.isDirectory() ? hashesIn(join(folder, entry.name), depth - 1) : [];
    return entry.isFile() && /^[\da-f]{64}$/.test(entry.name) ? entry.name : [];
  });
}

/** Gives the hash of what it copied. Another node may still be at work, so it is the open file that is checked. */
async function copyAndHash(from: string, to: string): Promise<string | undefined> {
  const { O_RDONLY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
  const file = await fs.promises.open(from, O_RDONLY | O_NOFOLLOW | O_NONBLOCK).catch(() => undefined);
  try {
    if (!file || !(await file.stat()).isFile()) return undefined;
    // A folder on the way may be a link to another repository's store.
    if (fs.readlinkSync(`/proc/self/fd/${file.fd}`) !== from) return undefined;
    const hash = createHash('sha256');
    const source = file.createReadStream().on('data', (chunk) => hash.update(chunk));
    await pipeline(source, fs.createWriteStream(to, { flags: 'wx' }));
    return hash.digest('hex');
  } finally {
    await file?.close();
  }
}

/** Adds to the real git folder what a node stored in its copy. It replaces nothing, and takes only what fits its hash. */
export async function carryLfsObjects(copy: string, real: string): Promise<void> {
  for (const hash of hashesIn(join(copy, LFS_OBJECTS))) {
    const target = pathOf(real, hash);
    if (statOf(target)) continue;
    const temporary = join(real, 'lfs/tmp', newName());
    fs.mkdirSync(dirname(temporary), { recursive: true });
    try {
      if ((await copyAndHash(pathOf(realPath(copy), hash), temporary)) !== hash) continue;
      fs.mkdirSync(dirname(target), { recursive: true });
      fs.renameSync(temporary, target);
    } finally {
      fs.rmSync(temporary, { force: true });
    }
  }
}
