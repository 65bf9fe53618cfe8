// The file system as a sandboxed node sees it. Of the rules above a path, the deepest decides.
import { existsSync, lstatSync, readlinkSync, realpathSync, type Stats } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { isInside, upward } from '../workspace/files.ts';

export interface Rule {
  /** `empty` hides what is there, and what is written to it is lost. */
  access: 'read' | 'write' | 'empty';
  /** The folder that is shown there, if it is another. Only bubblewrap can do that. */
  source?: string;
}

const MOST_LINKS = 40;

export const isWithin = (folder: string, path: string): boolean => path === folder || isInside(folder, path);

/** As `statOf`, but of a link itself. */
export function entryAt(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

function isReal(path: string): boolean {
  try {
    return realpathSync.native(path) === path;
  } catch {
    return false;
  }
}

/** Where a path leads, and the links on the way. Nothing if it leads nowhere. */
export function follow(path: string): { real: string; links: [at: string, target: string][] } | undefined {
  const links: [string, string][] = [];
  const whole = resolve(path);
  // Each node has dozens of paths, and most have no link.
  if (!existsSync(whole)) return undefined;
  if (isReal(whole)) return { real: whole, links };
  const rest = whole.split('/');
  let real = '/';
  for (let name = rest.shift(); name !== undefined; name = rest.shift()) {
    const next = join(real, name);
    const entry = entryAt(next);
    if (!entry || links.length > MOST_LINKS) return undefined;
    if (entry.isSymbolicLink()) {
      const target = readlinkSync(next);
      links.push([next, target]);
      rest.unshift(...target.split('/'));
      if (target.startsWith('/')) real = '/';
    } else real = next;
  }
  return { real, links };
}

export class View {
  readonly rules = new Map<string, Rule>();
  /** The links that lead to what is shown. */
  readonly links = new Map<string, string>();
  /** Folders that a node may have written. A link in one is never followed to show its target. */
  readonly untrusted: string[] = [];

  copy(): View {
    const copy = new View();
    for (const [path, rule] of this.rules) copy.rules.set(path, rule);
    for (const [path, target] of this.links) copy.links.set(path, target);
    copy.untrusted.push(...this.untrusted);
    return copy;
  }

  ruleAt(path: string): [string, Rule] | undefined {
    for (const above of upward(path)) {
      const rule = this.rules.get(above);
      if (rule) return [above, rule];
    }
    return undefined;
  }

  ruleAbove(path: string): [string, Rule] | undefined {
    return path === '/' ? undefined : this.ruleAt(dirname(path));
  }

  /** What the node may do to the machine's own file at this path. */
  accessTo(path: string): 'read' | 'write' | undefined {
    const [, rule] = this.ruleAt(path) ?? [];
    return !rule || rule.source || rule.access === 'empty' ? undefined : rule.access;
  }

  isUntrusted(path: string): boolean {
    return this.untrusted.some((folder) => isInside(folder, path));
  }

  /** Gives its real path, if it is shown. Allow what is written first: a deeper `read` would otherwise narrow it. */
  allow(path: string, access: 'read' | 'write', found = follow(path)): string | undefined {
    if (!found || found.links.some(([at]) => this.isUntrusted(at))) return undefined;
    for (const [at, target] of found.links) this.links.set(at, target);
    const given = this.accessTo(found.real);
    if (given !== 'write' && given !== access) this.rules.set(found.real, { access });
    return found.real;
  }

  /** Makes a real path read-only, with all that is below it. */
  protect(path: string): void {
    for (const below of this.rules.keys())
      if (isInside(path, below) && this.accessTo(below) === 'write') this.rules.delete(below);
    if (this.accessTo(path) === 'write') this.rules.set(path, { access: 'read' });
  }

  /** Each rule after those above it. */
  sorted(): [string, Rule][] {
    return [...this.rules].sort(([a], [b]) => a.length - b.length);
  }

  /**
   * The writable folders that lead down to a rule. A rule holds a path and not a name, so renaming one of
   * these would put the path's files beyond it, and let others take their place.
   */
  pinned(): [string, Rule][] {
    const pins = new Map<string, Rule>();
    for (const path of this.rules.keys()) {
      const [top, rule] = this.ruleAbove(path) ?? [];
      if (top === undefined || rule?.access !== 'write') continue;
      for (let at = dirname(path); at !== top; at = dirname(at))
        pins.set(at, { access: 'write', source: rule.source && rule.source + at.slice(top.length) });
    }
    return [...pins];
  }
}
