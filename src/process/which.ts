import { accessSync, constants, existsSync, realpathSync, statSync } from 'node:fs';
import { delimiter, isAbsolute, join, resolve, sep } from 'node:path';

export function isExecutable(file: string): boolean {
  try {
    if (!statSync(file, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/** The full path of a program, given as a path or as a name on `env.PATH`. */
export function which(program: string, env: Record<string, string | undefined>): string | undefined {
  const folders = program.includes('/') ? ['.'] : (env.PATH ?? '').split(delimiter).filter(Boolean);
  return folders.map((folder) => resolve(folder, program)).find(isExecutable);
}

/** The PATH, less what lies in `folder`, where a sandboxed node may have put a program. `npx` adds such a folder. */
export function pathOutside(folder: string, env: Record<string, string | undefined>): string {
  const real = (path: string): string => (existsSync(path) ? realpathSync.native(path) : path);
  const tops = [resolve(folder), real(folder)].map((top) => join(top, sep));
  const isOutside = (entry: string): boolean => !tops.some((top) => join(entry, sep).startsWith(top));
  const entries = (env.PATH ?? '').split(delimiter);
  return entries.filter((entry) => isAbsolute(entry) && isOutside(entry) && isOutside(real(entry))).join(delimiter);
}
