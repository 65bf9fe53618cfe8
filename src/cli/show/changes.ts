import type { ChangedFile, Changes } from '../../record/changes.ts';
import { columns } from './columns.ts';
import { clean, count, oneLine, paint } from './text.ts';

const LETTERS: Record<ChangedFile['status'], string> = { added: 'A', modified: 'M', deleted: 'D', renamed: 'R' };

const lineCounts = (additions: number, deletions: number): string =>
  `${paint('green', `+${count(additions)}`)} ${paint('red', `-${count(deletions)}`)}`;

export function changeCount(files: ChangedFile[]): string {
  const sum = (key: 'additions' | 'deletions'): number => files.reduce((total, file) => total + file[key], 0);
  return `${count(files.length, 'file')} changed, ${lineCounts(sum('additions'), sum('deletions'))}`;
}

/** One line for each of the first `most` files, and their sum. */
export function statLines(files: ChangedFile[], most = files.length): string[] {
  if (files.length === 0) return ['No file was changed.'];
  const rows = files
    .slice(0, most)
    .map(({ status, path, from, binary, additions, deletions }) => [
      `  ${LETTERS[status]} ${oneLine(from ? `${from} → ${path}` : path)}`,
      binary ? paint('dim', 'binary') : lineCounts(additions, deletions),
    ]);
  const rest = files.length > most ? [paint('dim', `  and ${count(files.length - most)} more`)] : [];
  return [...columns(rows), ...rest, changeCount(files)];
}

export function overlapNote({ overlaps }: Changes): string[] {
  if (!overlaps) return [];
  const names = oneLine(overlaps.slice(0, 20).join(', '));
  return [`note: Nodes overlapped in one working tree, so their changes cannot be told apart: ${names}.`];
}

/** For a terminal, where a file's own escape codes could hide a line. */
export function colouredPatch(patch: string): string[] {
  let isHeader = false;
  return patch
    .replace(/^GIT binary patch\n(?:(?!diff --git ).*\n)*/gm, 'The file is binary.\n')
    .replace(/\n$/, '')
    .split('\n')
    .map((written) => {
      isHeader = written.startsWith('diff --git ') || (isHeader && !written.startsWith('@@'));
      const line = clean(
        written.replace(/(?!\t)\p{Cc}/gu, (code) => `^${String.fromCharCode((code.charCodeAt(0) % 32) + 64)}`),
      );
      const colour = isHeader ? 'bold' : ({ '+': 'green', '-': 'red', '@': 'cyan' } as const)[line.charAt(0)];
      return colour ? paint(colour, line) : line;
    });
}
