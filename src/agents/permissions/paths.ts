import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve, sep } from 'node:path';
import { codeOf } from '../../errors/refusal.ts';

/** Where a path leads once every link is followed, even if nothing is there yet. */
export function realTarget(path: string): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') throw error;
  }
  const place = join(realTarget(dirname(path)), basename(path));
  let link: string;
  try {
    link = readlinkSync(place);
  } catch {
    return place;
  }
  // A dangling link, which a write would follow.
  return realTarget(resolve(dirname(place), link));
}

export function isInside(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}
