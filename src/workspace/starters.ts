import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { digestOf, statOf, writeWhole } from './files.ts';
import { PACKAGE_ROOT } from './installation.ts';

export const STARTERS: string = join(PACKAGE_ROOT, 'starters');

/** What was last copied into a home. */
interface Seeded {
  /** Changes when any starter does, and is known without reading one. */
  stamp: string;
  /** Each starter's path, and the digest of its contents at the time. */
  files: [string, string][];
}

/** Every step may be repeated and writes whole files, so first uses need no lock and a killed one no repair. */
export function seedStarters(home: string, starters: string): void {
  const shipped = statOf(starters) ? listStarters(starters) : [];
  const stamp = shipped.map((starter) => starter.stamp).join(' ');
  const record = join(home, 'starters.json');
  const seeded = readSeeded(record);
  if (seeded?.stamp === stamp) return;

  const before = new Map(seeded?.files);
  const files: Seeded['files'] = [];
  for (const { path } of shipped) {
    const contents = readFileSync(join(starters, path));
    const copy = join(home, 'workflows', path);
    const old = before.get(path);
    const now = digestOfFile(copy);
    // Equal when the starter is new and has no copy yet, and when its copy is unedited. A deleted copy is neither.
    if (now === old && now !== digestOf(contents)) writeWhole(copy, contents);
    files.push([path, digestOf(contents)]);
    before.delete(path);
  }
  for (const [withdrawn, old] of before) {
    const copy = join(home, 'workflows', withdrawn);
    if (digestOfFile(copy) === old) rmSync(copy, { force: true });
  }
  writeWhole(record, JSON.stringify({ stamp, files } satisfies Seeded));
}

/** Whether the home's file at `path`, under `workflows/`, is a starter as it ships. */
export function isUneditedStarter(path: string, text: string): boolean {
  const starter = join(STARTERS, path);
  return statOf(starter)?.size === Buffer.byteLength(text) && readFileSync(starter, 'utf8') === text;
}

/** Every command does this, and a recursive `readdirSync` is much slower. */
function listStarters(starters: string, folder = ''): { path: string; stamp: string }[] {
  return readdirSync(`${starters}/${folder}`).flatMap((name) => {
    const path = folder + name;
    const found = statOf(`${starters}/${path}`);
    if (found?.isDirectory()) return listStarters(starters, `${path}/`);
    return found ? [{ path, stamp: `${path}:${found.size}:${Math.trunc(found.ctimeMs)}` }] : [];
  });
}

function readSeeded(record: string): Seeded | undefined {
  try {
    const seeded: Seeded = JSON.parse(readFileSync(record, 'utf8'));
    return seeded.files.every(Array.isArray) ? seeded : undefined;
  } catch {
    // Without a record every copy counts as the user's own, so none is overwritten.
    return undefined;
  }
}

function digestOfFile(file: string): string | undefined {
  const found = statOf(file);
  return found && (found.isFile() ? digestOf(readFileSync(file)) : 'not a file');
}
