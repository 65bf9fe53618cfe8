// Git finds untracked files by reading every folder. A folder's time changes with its entries, which is quicker to see.
import { readdirSync } from 'node:fs';
import { Disk } from './disk.ts';
import type { Repository } from './repository.ts';

/** A change within one tick of a file system's clock leaves the time as it was. Some tick only every two seconds. */
const TICK_MS = { fine: 30, coarse: 2000 };

export class FolderWatch {
  private readonly repository: Repository;
  /** Each folder, with its last slash, and its time if that can be trusted. */
  private readonly times = new Map<string, number | undefined>([['', undefined]]);

  constructor(repository: Repository) {
    this.repository = repository;
  }

  /** Whether any folder but the `ignored` ones may have gained or lost an entry since the last call. */
  hasChanged(ignored: Set<string>): boolean {
    const disk = new Disk(this.repository);
    let changed = false;
    // A map's loop also visits what is added to it meanwhile.
    for (const [folder, known] of this.times) {
      const found = ignored.has(folder) ? undefined : disk.stat(folder.slice(0, -1) || '.');
      if (found && found.ctimeMs === known) continue;
      changed = true;
      if (!found?.isDirectory()) this.times.delete(folder);
      else {
        const isSettled = Date.now() - found.ctimeMs > TICK_MS[found.ctimeMs % 1000 === 0 ? 'coarse' : 'fine'];
        this.times.set(folder, this.addFoldersIn(folder, ignored) && isSettled ? found.ctimeMs : undefined);
      }
    }
    return changed;
  }

  /** False if the folder cannot be read. */
  private addFoldersIn(folder: string, ignored: Set<string>): boolean {
    try {
      for (const entry of readdirSync(this.repository.file(folder), { withFileTypes: true, encoding: 'latin1' })) {
        const inner = entry.isDirectory() && entry.name !== '.git' && `${folder}${entry.name}/`;
        if (inner && !ignored.has(inner) && !this.times.has(inner)) this.times.set(inner, undefined);
      }
      return true;
    } catch {
      return false;
    }
  }
}
