import type { MemoryEntry } from '../../record/memory.ts';
import type { Call } from '../command.ts';
import { print, printJson } from '../output.ts';
import { indented, oneLine, paint } from './text.ts';

const COLOURS = { pending: 'yellow', approved: 'green', rejected: 'red' } as const;

/** All of its text is shown, since that is what a person approves. */
function linesOf(entry: MemoryEntry): string[] {
  const { memoryId, status, type, summary, content, createdAt, run, node, confidence, staleAt } = entry;
  const facts = [
    type,
    createdAt.slice(0, 10),
    run === null ? 'added by a person' : `from "${node}" in the run ${run}`,
    ...(confidence === null ? [] : [`confidence ${confidence}`]),
    ...(staleAt === null ? [] : [`stale from ${staleAt.slice(0, 10)}`]),
    ...entry.sourceRefs.map(({ kind, uri }) => `${kind} ${uri}`),
  ];
  return [
    `${paint('cyan', memoryId)}  ${paint(COLOURS[status], status)}  ${paint('bold', oneLine(summary))}`,
    paint('dim', `  ${oneLine(facts.join(', '))}`),
    ...(content === summary ? [] : indented(content, '  ')),
  ];
}

export function showEntries(call: Call, entries: MemoryEntry[], ifNone: string): number {
  if (call.json) return printJson(entries);
  if (entries.length === 0) return print([ifNone]);
  const isDue = entries.some(({ status }) => status === 'pending');
  const advice = isDue ? ['', 'Review one with: tramline memory approve ID, or tramline memory reject ID'] : [];
  return print([...entries.flatMap((entry) => ['', ...linesOf(entry)]).slice(1), ...advice]);
}

export function showEntry(call: Call, entry: MemoryEntry): number {
  return call.json ? printJson(entry) : print(linesOf(entry));
}
