// Keeps a node from writing what would later run outside the sandbox.
import { cpSync, readlinkSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { codeOf } from '../errors/refusal.ts';
import { isInside, realPath } from '../workspace/files.ts';
import { removeFolder } from './folder.ts';
import { GIT_FILES, GIT_PLACEHOLDER, hold, isPlaceholder } from './placeholders.ts';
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
    if (!this.needsPlaceholders || this.held.includes(path)) return;
    this.held.push(path);
    hold(path, this.folder);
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
    if (!this.needsPlaceholders) this.view.protect(path);
    else if (!found) this.watched.set(path, { root, link: entryAt(path) && readlinkSync(path) });
    else for (const [at, link] of found.links) if (isInside(root, at)) this.watched.set(at, { root, link });
  }

  /** A `commondir` would make git take its config from elsewhere. */
  gitFiles(gitDir: string): void {
    this.hold(join(gitDir, GIT_PLACEHOLDER));
    this.view.protect(join(gitDir, GIT_PLACEHOLDER));
    for (const [name, content] of Object.entries(GIT_FILES)) {
      try {
        if (this.needsPlaceholders) writeFileSync(join(gitDir, name), content, { flag: 'wx' });
      } catch (error) {
        if (!['EEXIST', 'EACCES', 'EROFS'].includes(codeOf(error) ?? '')) throw error;
      }
      this.ifPresent(gitDir, name);
    }
  }

  /** Puts back what was watched, and gives the paths that had changed. The user may have written one, so it is kept in `aside`. */
  async restore(aside: string): Promise<string[]> {
    const changed: string[] = [];
    for (const [path, { root, link }] of this.watched) {
      const entry = entryAt(path);
      if ((entry?.isSymbolicLink() ? readlinkSync(path) : entry && '') === link) continue;
      // If a folder on the way has become a link, that link is removed and not followed.
      const [stray = path] = follow(dirname(path))?.links.find(([at]) => isInside(root, at)) ?? [];
      try {
        cpSync(stray, join(aside, basename(stray)), { recursive: true, verbatimSymlinks: true });
      } catch {
        // It has gone, or holds what cannot be copied, such as a pipe. It must not stay in either case.
      }
      await removeFolder(stray);
      if (link !== undefined && realPath(dirname(path)) === dirname(path)) symlinkSync(link, path);
      changed.push(path);
    }
    return changed;
  }
}
