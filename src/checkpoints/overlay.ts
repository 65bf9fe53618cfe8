// Writing a large index takes as long as scanning its tree, so a few changed files are stored without touching it.
import { readlinkSync, type Stats } from 'node:fs';
import { EXECUTABLE, LINK, readPlainFile } from './disk.ts';
import type { Repository } from './repository.ts';

const MOST_FILES = 64;
const MOST_BYTES = 1024 * 1024;

export interface Found {
  gone: string[];
  present: [string, Stats][];
}

export function isSmall({ gone, present }: Found): boolean {
  const bytes = present.reduce(
    (sum, [, found]) => sum + (found.isDirectory() ? Number.POSITIVE_INFINITY : found.size),
    0,
  );
  return gone.length + present.length <= MOST_FILES && bytes <= MOST_BYTES;
}

function quoted(path: string): string {
  return `"${path.replace(/[^\w./-]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`)}"`;
}

/** The tree that has these files as they are on the disk, and the rest as `tree` has them. */
export async function overlay(repository: Repository, tree: string, { gone, present }: Found): Promise<string> {
  if (gone.length + present.length === 0) return tree;
  const writes = present.map(([path, found]) => {
    const file = repository.file(path);
    const mode = found.isSymbolicLink() ? LINK : found.mode & 0o100 ? EXECUTABLE : '100644';
    const data = (mode === LINK ? readlinkSync(file, 'buffer') : readPlainFile(file)).toString('latin1');
    return `M ${mode} inline ${quoted(path)}\ndata ${data.length}\n${data}`;
  });
  const commands = [
    'commit refs/overlay\ncommitter <> 0 +0000\ndata 0',
    `M 040000 ${tree} ""`,
    ...gone.map((path) => `D ${quoted(path)}`),
    ...writes,
    'ls ""\n\nreset refs/overlay\n\ndone\n',
  ];
  const listed = await repository.git(['fast-import', '--quiet', '--done'], { input: commands.join('\n') });
  return /^040000 tree (\w+)/.exec(listed)?.[1] ?? repository.git(['mktree']);
}
