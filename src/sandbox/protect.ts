// Keeps a node from writing what would later run outside the sandbox.
//
// A mount needs something to cover, so a missing name gets a placeholder: a folder, because git does not see one that
// holds no file. Removing a placeholder would undo every sandbox's mount on it. So each sandbox makes a folder of its
// own inside, and `rmdir` succeeds only for the last to leave.
import * as fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../errors/refusal.ts';
import { isInside, realPath } from '../workspace/files.ts';
import { abandonedFolders, isAbandoned, readPlainFile, removeFolder } from './folder.ts';
import { entryAt, follow, type View } from './view.ts';

const WORKFLOWS = ['.tramline', '.keelson', '.archon'];
const AGENT_SETTINGS = ['.mcp.json', '.claude', '.codex', '.gemini', '.opencode', '.pi'];
export const PROTECTED = [...WORKFLOWS, ...AGENT_SETTINGS];
/** A folder in the place of one of these would break the program that reads it. A new one is removed afterwards. */
export const WATCHED = [
  'opencode.json',
  'opencode.jsonc',
  '.github/hooks',
  '.github/mcp.json',
  '.cursor/mcp.json',
  '.vscode/mcp.json',
];

/** The sticky bit tells a placeholder from a folder of the user's. */
const PLACEHOLDER = 0o1755;
/** In a git folder, this placeholder stands for the files below, which git could not read as folders. */
const GIT_MARK = 'tramline-sandbox';
const GIT_FILES = { commondir: '.\n', 'config.worktree': '' };

const isPlaceholder = (entry?: fs.Stats): boolean => entry?.isDirectory() === true && (entry.mode & 0o1000) !== 0;

function quietly(act: () => void): void {
  try {
    act();
  } catch {
    // Another sandbox still needs it, or has removed it.
  }
}

function release(path: string, mark: string): void {
  if (!entryAt(path)?.isDirectory()) return;
  quietly(() => {
    for (const name of fs.readdirSync(path)) if (name === mark || isAbandoned(name)) fs.rmdirSync(join(path, name));
    const rest = fs.readdirSync(path);
    if (!isPlaceholder(entryAt(path)) || rest.some((name) => name.startsWith('tramline-'))) return;
    for (const [name, content] of basename(path) === GIT_MARK ? Object.entries(GIT_FILES) : []) {
      const file = join(dirname(path), name);
      if (readPlainFile(file)?.toString() === content) fs.unlinkSync(file);
    }
    // What has been written to `outputDir` makes it a folder like any other.
    if (rest.length > 0) fs.chmodSync(path, PLACEHOLDER & 0o777);
    if (rest.includes('output')) fs.rmdirSync(join(path, 'output'));
    fs.rmdirSync(path);
  });
}

const listOf = (folder: string): string => join(folder, 'placeholders');

/** Removes what the sandboxes of processes that were killed have left. */
export function sweep(home: string): void {
  for (const folder of abandonedFolders(home)) {
    for (const path of readPlainFile(listOf(folder))?.toString().split('\0') ?? []) release(path, basename(folder));
    quietly(() => removeFolder(folder));
  }
}

export class Protection {
  /** The placeholders that it holds. */
  readonly held: string[] = [];
  /** What was at each path that no mount can hold: a link's target, or nothing. */
  private readonly watched = new Map<string, { root: string; link?: string }>();
  private readonly view: View;
  private readonly folder: string;
  /** Seatbelt can deny a path that does not exist. */
  private readonly needsPlaceholders: boolean;

  constructor(view: View, folder: string, needsPlaceholders: boolean) {
    this.view = view;
    this.folder = folder;
    this.needsPlaceholders = needsPlaceholders;
  }

  /** Keeps a folder in being, even if it is emptied. */
  hold(path: string): void {
    if (!this.needsPlaceholders) return;
    this.held.push(path);
    fs.appendFileSync(listOf(this.folder), `${path}\0`);
    for (let tries = 5; ; tries--) {
      quietly(() => fs.mkdirSync(path, PLACEHOLDER));
      try {
        return void fs.mkdirSync(join(path, basename(this.folder)));
      } catch (error) {
        // The node cannot write where Tramline cannot.
        if (['EACCES', 'EROFS'].includes(codeOf(error) ?? '') || !isWritable(dirname(path))) return;
        if (codeOf(error) !== 'ENOENT' || tries === 0) throw error;
      }
    }
  }

  /** `name` is directly in the real folder `root`, and may be missing. */
  always(root: string, name: string): void {
    const path = join(root, name);
    if (this.view.accessTo(root) !== 'write') return;
    const entry = entryAt(path);
    if (!entry || isPlaceholder(entry)) this.hold(path);
    this.ifPresent(root, name);
  }

  /** What is not there yet is watched. So is a link, since a mount would cover its target and not itself. */
  ifPresent(root: string, name: string): void {
    const path = join(root, name);
    if (this.view.accessTo(root) !== 'write') return;
    const found = follow(path);
    if (found) this.view.protect(found.real);
    if (!this.needsPlaceholders) {
      this.view.protect(path);
      return;
    }
    if (!found && !entryAt(path)) this.watched.set(path, { root });
    const links = found?.links ?? (entryAt(path) ? [[path, fs.readlinkSync(path)]] : []);
    for (const [at = '', link] of links) if (isInside(root, at)) this.watched.set(at, { root, link });
  }

  /** A `commondir` would make git take its config from elsewhere. */
  gitFiles(gitDir: string): void {
    this.hold(join(gitDir, GIT_MARK));
    this.view.protect(join(gitDir, GIT_MARK));
    for (const [name, content] of Object.entries(GIT_FILES)) {
      if (this.needsPlaceholders) quietly(() => fs.writeFileSync(join(gitDir, name), content, { flag: 'wx' }));
      this.ifPresent(gitDir, name);
    }
  }

  /** Gives the paths that had to be put back. */
  close(): string[] {
    const changed: string[] = [];
    for (const [path, { root, link }] of this.watched) {
      const entry = entryAt(path);
      if ((entry?.isSymbolicLink() ? fs.readlinkSync(path) : entry && '') === link) continue;
      // If a folder on the way has become a link, that link is removed and not followed.
      const [stray = path] = follow(dirname(path))?.links.find(([at]) => isInside(root, at)) ?? [];
      removeFolder(stray);
      if (link !== undefined && realPath(dirname(path)) === dirname(path)) quietly(() => fs.symlinkSync(link, path));
      changed.push(path);
    }
    for (const path of this.held) release(path, basename(this.folder));
    return changed;
  }
}

function isWritable(folder: string): boolean {
  try {
    fs.accessSync(folder, fs.constants.W_OK);
    return true;
  } catch {
    return false;
  }
}
