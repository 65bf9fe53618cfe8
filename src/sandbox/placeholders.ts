// A mount needs something to cover, so a missing name gets a placeholder: a folder, because git does not see one that
// holds no file. Removing a placeholder would undo every sandbox's mount on it. So each sandbox makes a folder of its
// own inside, its mark, and `rmdir` succeeds only for the last to leave.
import * as fs from 'node:fs';
import { rmdir } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../errors/refusal.ts';
import { abandonedFolders, isAbandoned, readPlainFile, removeFolder } from './folder.ts';
import { entryAt } from './view.ts';

/** The sticky bit tells a placeholder from a folder of the user's. */
const MODE = 0o1755;
/** In a git folder, this placeholder stands for the files below, which git could not read as folders. */
export const GIT_PLACEHOLDER = 'tramline-sandbox';
export const GIT_FILES = { commondir: '.\n', 'config.worktree': '' };

export const isPlaceholder = (entry?: fs.Stats): boolean =>
  entry?.isDirectory() === true && (entry.mode & 0o1000) !== 0;

const listOf = (sandboxFolder: string): string => join(sandboxFolder, 'placeholders');

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

/** Keeps a folder in being for this sandbox, and makes it if it is missing. */
export function hold(path: string, sandboxFolder: string): void {
  // The node cannot write where Tramline cannot.
  if (!isWritable(dirname(path))) return;
  fs.appendFileSync(listOf(sandboxFolder), `${path}\0`);
  for (let tries = 5; ; tries--) {
    try {
      if (!entryAt(path)) fs.mkdirSync(path, MODE);
      return void fs.mkdirSync(join(path, basename(sandboxFolder)));
    } catch (error) {
      // Another sandbox has just made it, or removed it.
      if (!['EEXIST', 'ENOENT'].includes(codeOf(error) ?? '') || tries === 0) throw error;
    }
  }
}

async function release(path: string, mark: string): Promise<void> {
  if (!entryAt(path)?.isDirectory()) return;
  for (const name of fs.readdirSync(path)) if (name === mark || isAbandoned(name)) await rmdir(join(path, name));
  const rest = fs.readdirSync(path);
  if (!isPlaceholder(entryAt(path)) || rest.some((name) => name.startsWith('tramline-'))) return;
  for (const [name, content] of basename(path) === GIT_PLACEHOLDER ? Object.entries(GIT_FILES) : []) {
    const file = join(dirname(path), name);
    if (readPlainFile(file)?.toString() === content) fs.unlinkSync(file);
  }
  if (rest.includes('output') && fs.readdirSync(join(path, 'output')).length === 0) fs.rmdirSync(join(path, 'output'));
  // What has been written there makes it a folder like any other.
  if (fs.readdirSync(path).length > 0) fs.chmodSync(path, MODE & 0o777);
  else await rmdir(path);
}

/** Side by side, because a disk may take a millisecond over each. One fails where another sandbox has just come. */
export async function releaseAll(sandboxFolder: string): Promise<void> {
  const paths = readPlainFile(listOf(sandboxFolder))?.toString().split('\0').filter(Boolean) ?? [];
  await Promise.allSettled(paths.map((path) => release(path, basename(sandboxFolder))));
}

/** Removes what the sandboxes of processes that were killed have left. */
export async function sweep(home: string): Promise<void> {
  const clear = (folder: string): Promise<void> => releaseAll(folder).then(() => removeFolder(folder));
  await Promise.allSettled(abandonedFolders(home).map(clear));
}
