// Copies the commands, scripts and instruction files of a workflow into the home, each under its own full path, so that
// a script's relative imports work there.
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Store } from '../store/store.ts';
import { realPath, statOf, upward, writing } from '../workspace/files.ts';
import { HOME_ADVICE } from '../workspace/home.ts';
import { entriesOf } from '../workspace/layers.ts';
import type { NamedFiles } from '../workspace/named-files.ts';
import { COPY_INDEX } from '../workspace/resource-copy.ts';
import { TriggerTables } from './tables.ts';

/** A copy is made just before it is recorded. */
const NEW_COPY_MS = 3_600_000;

/** Gives the copy's folder, or nothing if there is nothing to copy. */
export function copyInto(home: string, { found, texts }: NamedFiles): string | undefined {
  if (found.size === 0) return undefined;
  const scriptFolders = new Set([...found.values()].flatMap(({ file, isScript }) => (isScript ? dirname(file) : [])));
  return writing(`the home ${home}`, HOME_ADVICE, () => {
    mkdirSync(join(home, 'enabled'), { recursive: true, mode: 0o700 });
    const folder = mkdtempSync(join(home, 'enabled', 'copy-'));
    const inCopy = (path: string): string => join(folder, 'files', path);
    // A script may read or import whatever is beside it.
    const filter = (path: string): boolean => !/\/(node_modules|\.venv|\.git)$/.test(path) && !!statOf(path);
    for (const beside of scriptFolders) cpSync(beside, inCopy(beside), { recursive: true, dereference: true, filter });
    for (const [file, text] of texts) {
      mkdirSync(dirname(inCopy(file)), { recursive: true });
      writeFileSync(inCopy(file), text);
    }
    // Node looks in the folders above a script for its packages, and for its kind of module.
    for (const above of new Set([...scriptFolders].flatMap((beside) => [...upward(beside)]))) {
      const [packages, manifest] = [join(above, 'node_modules'), join(above, 'package.json')];
      if (statOf(packages)) symlinkSync(realPath(packages), inCopy(packages));
      if (statOf(manifest)) cpSync(manifest, inCopy(manifest), { dereference: true });
    }
    const index = [...found].map(([key, { file }]) => [key, join('files', file)]);
    writeFileSync(join(folder, COPY_INDEX), JSON.stringify(Object.fromEntries(index)));
    return folder;
  });
}

/** Deletes the copies that no enabled workflow and no run has. */
export function removeUnusedCopies(store: Store): void {
  const { home } = store;
  const enabled = new Set(new TriggerTables(store.db).workflows().map(({ copy }) => copy));
  for (const { name } of entriesOf(join(home, 'enabled'))) {
    const folder = join(home, 'enabled', name);
    if (enabled.has(folder) || Date.now() - (statOf(folder)?.mtimeMs ?? 0) < NEW_COPY_MS) continue;
    if (!store.db.get("SELECT 1 FROM runs WHERE setup ->> 'copy' = ?", folder))
      rmSync(folder, { recursive: true, force: true });
  }
}
