// Copies the commands, scripts and instruction files of a workflow into the home, each under its own full path, so that
// a script's relative imports work there.
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Store } from '../store/store.ts';
import type { LoadContext } from '../workflow/source.ts';
import { realPath, statOf, upward, writing } from '../workspace/files.ts';
import { HOME_ADVICE } from '../workspace/home.ts';
import { withImports } from '../workspace/imports.ts';
import { entriesOf } from '../workspace/layers.ts';
import { COPY_INDEX, resourceKey } from '../workspace/resource-copy.ts';
import { TriggerTables } from './tables.ts';

/** A copy is made just before it is recorded. */
const NEW_COPY_MS = 3_600_000;

/** Notes each file that a load finds through `context`. */
export class NamedFiles {
  readonly context: LoadContext;
  /** Each file's text, and that of the files that a script imports by a relative path. */
  readonly texts = new Map<string, string>();
  private readonly index = new Map<string, string>();
  private readonly scripts = new Set<string>();

  constructor(files: LoadContext) {
    const findResource: LoadContext['findResource'] = (...asked) => {
      const found = files.findResource(...asked);
      if (!('file' in found)) return found;
      const all = asked[0] === 'scripts' ? withImports(found.file, found.text) : [[found.file, found.text] as const];
      for (const [file, text] of all) this.texts.set(file, text);
      if (asked[0] === 'scripts') this.scripts.add(found.file);
      this.index.set(resourceKey(...asked), join('files', found.file));
      return found;
    };
    this.context = { ...files, findResource };
  }

  /** Gives the copy's folder, or nothing if there is nothing to copy. */
  copyInto(home: string): string | undefined {
    if (this.index.size === 0) return undefined;
    return writing(`the home ${home}`, HOME_ADVICE, () => {
      mkdirSync(join(home, 'enabled'), { recursive: true, mode: 0o700 });
      const folder = mkdtempSync(join(home, 'enabled', 'copy-'));
      const inCopy = (path: string): string => join(folder, 'files', path);
      // A script may read or import whatever is beside it.
      const filter = (path: string): boolean => !/\/(node_modules|\.venv|\.git)$/.test(path) && !!statOf(path);
      for (const beside of new Set([...this.scripts].map(dirname)))
        cpSync(beside, inCopy(beside), { recursive: true, dereference: true, filter });
      for (const [file, text] of this.texts) {
        mkdirSync(dirname(inCopy(file)), { recursive: true });
        writeFileSync(inCopy(file), text);
      }
      // Node looks in the folders above a script for its packages, and for its kind of module.
      for (const above of new Set([...this.scripts].flatMap((script) => [...upward(dirname(script))]))) {
        const [packages, manifest] = [join(above, 'node_modules'), join(above, 'package.json')];
        if (statOf(packages)) symlinkSync(realPath(packages), inCopy(packages));
        if (statOf(manifest)) cpSync(manifest, inCopy(manifest), { dereference: true });
      }
      writeFileSync(join(folder, COPY_INDEX), JSON.stringify(Object.fromEntries(this.index)));
      return folder;
    });
  }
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
