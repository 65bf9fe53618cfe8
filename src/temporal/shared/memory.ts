import { join } from 'node:path';
import type { Change, MemoryLocation } from '../../memory/location.ts';
import type { SharedFolder } from './folder.ts';
import { Log } from './log.ts';

/** SQLite's locks fail on network file systems, so machines share the changes and each keeps an index in its home. */
export function sharedMemory(home: string, folder: SharedFolder, projectKey: string): MemoryLocation {
  return {
    file: join(home, 'mirrors', folder.identity(), 'memory', `${projectKey}.db`),
    shared: new Log<Change>(join(folder.path, 'memory', projectKey)),
  };
}
