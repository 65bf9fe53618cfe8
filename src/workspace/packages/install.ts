import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { codeOf, messageOf, Refusal } from '../../errors/refusal.ts';
import { isInside, realPath, slugOf, statOf, writing } from '../files.ts';
import { withoutCredentials } from '../git.ts';
import { HOME_ADVICE } from '../home.ts';
import { packageFolder, packagesFolder, RECEIPT, type Receipt } from '../installed.ts';
import type { Place } from '../types.ts';
import { fallbackName, fetchPackage, type Origin, originOf } from './fetch.ts';
import { dialectOfPackage, readManifest } from './manifest.ts';
import { expandModule } from './module.ts';

const CONTRIBUTED = ['workflows', 'commands', 'scripts', 'instructions'];

/** The package is put together in a hidden folder, and appears by a rename or not at all. */
export async function installPackage(place: Place, source: string): Promise<{ name: string; replaced: boolean }> {
  const origin = originOf(source, place);
  const stage = writing(`the home ${place.home}`, HOME_ADVICE, () => {
    mkdirSync(packagesFolder(place.home), { recursive: true });
    return mkdtempSync(join(packagesFolder(place.home), '.install-'));
  });
  let scratch: string | undefined;
  try {
    scratch = realPath(mkdtempSync(join(tmpdir(), 'tramline-package-')));
    const ready = join(stage, 'new');
    const name = await assemble(origin, 'path' in origin ? origin.path : source, { scratch, into: ready }, place);
    return { name, replaced: swap(ready, packageFolder(place.home, name), join(stage, 'old')) };
  } catch (error) {
    if (!(error instanceof Refusal) && !codeOf(error)) throw error;
    const kind = error instanceof Refusal ? error.kind : 'failed';
    throw new Refusal(kind, withoutCredentials(`${source} was not installed. ${messageOf(error)}`));
  } finally {
    rmSync(stage, { recursive: true, force: true });
    if (scratch) rmSync(scratch, { recursive: true, force: true });
  }
}

async function assemble(
  origin: Origin,
  source: string,
  { scratch, into }: { scratch: string; into: string },
  place: Place,
): Promise<string> {
  const root = realPath(await fetchPackage(origin, scratch, place));
  const manifest = readManifest(root);
  mkdirSync(into);
  if (!manifest.tramline && isArchon(root)) {
    for (const name of ['workflows', 'commands']) copyTree(defaultsOf(root, name), join(into, name), [root]);
    return writeReceipt(into, { name: 'archon', version: manifest.version ?? null, source, dialect: 'archon' });
  }
  for (const name of CONTRIBUTED) copyTree(join(root, name), join(into, name), [root]);
  if (manifest.tramline)
    await expandModule({ root, module: manifest.tramline, manifest, scratch, into, env: place.env });
  if (readdirSync(into).length === 0) {
    const folders = CONTRIBUTED.map((name) => `${name}/`).join(', ');
    throw new Refusal('usage', `It has no file in any of ${folders}, and its package.json names no "tramline" module.`);
  }
  // Its "type" decides how Node reads the package's scripts.
  copyTree(join(root, 'package.json'), join(into, 'package.json'), [root]);
  return writeReceipt(into, {
    name: manifest.name ?? (slugOf(fallbackName(origin)) || 'package'),
    version: manifest.version ?? null,
    source,
    dialect: dialectOfPackage(manifest),
  });
}

function defaultsOf(root: string, folder: string): string {
  return join(root, '.archon', folder, 'defaults');
}

/** Archon's repository keeps what it bundles in `.archon/`. Its own `scripts/` are no part of that. */
function isArchon(root: string): boolean {
  const folders = ['workflows', 'commands'];
  return folders.some((name) => statOf(defaultsOf(root, name))) && !folders.some((name) => statOf(join(root, name)));
}

/** Gives the package's name. */
function writeReceipt(into: string, receipt: Receipt): string {
  const kept = { ...receipt, source: withoutCredentials(receipt.source) };
  writeFileSync(join(into, RECEIPT), JSON.stringify(kept, null, 2));
  return receipt.name;
}

/** Links become copies of what they lead to. `within` is the package's root, then the folders being copied. */
function copyTree(from: string, to: string, within: [string, ...string[]]): void {
  const found = statOf(from);
  if (!found) return;
  const [root] = within;
  const real = realPath(from);
  if (!isInside(root, real) || within.includes(real)) {
    throw new Refusal('usage', `Its ${relative(root, from)} is a link that leads out of the package, or in a circle.`);
  }
  if (found.isDirectory()) {
    for (const name of readdirSync(from)) {
      if (name !== '.git') copyTree(join(from, name), join(to, name), [...within, real]);
    }
  } else if (found.isFile()) {
    mkdirSync(join(to, '..'), { recursive: true });
    copyFileSync(from, to);
  }
}

/** Says whether an earlier install was replaced. */
function swap(ready: string, folder: string, aside: string): boolean {
  const replaced = statOf(folder) !== undefined;
  if (replaced) renameSync(folder, aside);
  try {
    renameSync(ready, folder);
  } catch (error) {
    if (replaced && !statOf(folder)) renameSync(aside, folder);
    throw error;
  }
  return replaced;
}
