// A memory stays open while it is in use. The SQLite addon holds a closed file's descriptors until its statements are
// garbage collected, so to open one for each node of a wide fan-out would use them all up.
import type { MemoryEntry } from '../record/memory.ts';
import { statOf } from '../workspace/files.ts';
import type { MemoryLocation } from './location.ts';
import { MemoryStore } from './store.ts';

const IDLE_MS = 10_000;

const opened = new Map<string, { store: MemoryStore; inode?: number; idle: NodeJS.Timeout }>();

function close(file: string): void {
  clearTimeout(opened.get(file)?.idle);
  opened.get(file)?.store.db.close();
  opened.delete(file);
}

/** Use it before anything is awaited. */
export function openStore(location: MemoryLocation): MemoryStore {
  const { file } = location;
  // The file may have been deleted, or restored from a backup.
  if (opened.get(file)?.inode !== statOf(file)?.ino) close(file);
  const open = opened.get(file) ?? {
    store: new MemoryStore(location),
    inode: statOf(file)?.ino,
    idle: setTimeout(close, IDLE_MS, file).unref(),
  };
  opened.set(file, open);
  open.idle.refresh();
  open.store.follow();
  return open.store;
}

/** Reading makes no file for a project that has never had an entry. */
export function readMemory(location: MemoryLocation, read: (store: MemoryStore) => MemoryEntry[]): MemoryEntry[] {
  return statOf(location.file) || location.shared?.has(1) ? read(openStore(location)) : [];
}
