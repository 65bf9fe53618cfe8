// Writing a large index takes as long as scanning its tree, so a few changed files are stored without touching it.
import { readlinkSync, type Stats } from 'node:fs';
import { EXECUTABLE, LINK, readPlainFile } from './disk.ts';
import { AUTHOR, type Repository } from './repository.ts';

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

/** Commits these files as they are on the disk, and the rest as `tree` has them. `git commit-tree` would give the same id. */
export async function commitOverlay(
  repository: Repository,
  tree: string,
  { gone, present }: Found,
  { parents, message, date = '0' }: { parents: string[]; message: string; date?: string },
): Promise<{ id: string; files: string }> {
  const writes = present.map(([path, found]) => {
    const file = repository.file(path);
    const mode = found.isSymbolicLink() ? LINK : found.mode & 0o100 ? EXECUTABLE : '100644';
    const data = (mode === LINK ? readlinkSync(file, 'buffer') : readPlainFile(file)).toString('latin1');
    return `M ${mode} inline ${quoted(path)}\ndata ${data.length}\n${data}`;
  });
  const text = Buffer.from(message).toString('latin1');
  const commands = [
    `commit refs/overlay\nmark :1\ncommitter ${AUTHOR.name} <${AUTHOR.email}> ${date} +0000\ndata ${text.length}\n${text}`,
    ...parents.map((id, at) => `${at === 0 ? 'from' : 'merge'} ${id}`),
    `M 040000 ${tree} ""`,
    ...gone.map((path) => `D ${quoted(path)}`),
    ...writes,
    'ls ""\n\nget-mark :1\nreset refs/overlay\n\ndone\n',
  ];
  const listed = await repository.git(['fast-import', '--quiet', '--done'], { input: commands.join('\n') });
  const files = /^040000 tree (\w+)/.exec(listed)?.[1] ?? (await repository.git(['mktree']));
  return { id: listed.slice(listed.lastIndexOf('\n') + 1), files };
}
