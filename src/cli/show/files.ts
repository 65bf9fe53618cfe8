// What a run's summary and its gates say about the files.
import type { Changes, Runs } from '../../app/api.ts';
import { messageOf, Refusal } from '../../errors/refusal.ts';
import type { RunRecord } from '../../record/record.ts';
import { changeCount, overlapNote, statLines } from './changes.ts';
import { commandLine, oneLine, paint } from './text.ts';

const FILES_AT_GATE = 20;
const GATES_SHOWN = 10;

export interface FileLines {
  count?: string;
  commands: string[];
  /** By ticket. */
  gates: Map<string, string[]>;
}

function gateLines(changes: Changes): string[] {
  const since = changes.sinceLastAsked?.files ?? [];
  const lines = [
    ...(changes.files.length > 0 ? ['Changes so far:', ...statLines(changes.files, FILES_AT_GATE)] : []),
    ...(since.length > 0 ? ['Since it was last asked:', ...statLines(since, FILES_AT_GATE)] : []),
    ...overlapNote(changes),
  ];
  return lines.map((line) => `  ${line}`);
}

/** Nothing if the gate has no checkpoint, or no change to show. */
export function linesAtGate(runs: Runs, run: string, ticket: string): Promise<string[]> {
  return runs.changes(run, { ticket, encoding: 'none' }).then(gateLines, (error: unknown) => {
    const isAbsent = error instanceof Refusal && (error.kind === 'not-found' || error.kind === 'usage');
    return isAbsent ? [] : [`  ${paint('yellow', `The changes cannot be shown: ${oneLine(messageOf(error))}`)}`];
  });
}

/** On a cluster the run worked in a clone, as a local run does in a worktree. */
export async function fileLines(runs: Runs, record: RunRecord): Promise<FileLines> {
  const { id, status, worktree, waiting, onCluster } = record;
  const gates = new Map<string, string[]>();
  for (const { ticket } of waiting.slice(0, GATES_SHOWN)) gates.set(ticket, await linesAtGate(runs, id, ticket));
  const { files = [] } = await runs.changes(id, { encoding: 'none' }).catch((): Partial<Changes> => ({}));
  if (files.length === 0) return { commands: [], gates };
  const hasEnded = status !== 'running' && status !== 'paused';
  const isApart = worktree !== undefined || onCluster === true;
  const steps: [when: boolean, why: string, command: string][] = [
    [true, 'To see the changes:', 'changes'],
    [hasEnded && isApart, 'To bring them here:', 'apply'],
    [hasEnded && !isApart, 'To take them back:', 'undo'],
    [hasEnded && !onCluster, 'To delete the run:', 'prune'],
  ];
  const commands = steps.flatMap(([when, why, command]) =>
    when ? `${why.padEnd(20)} ${commandLine(command, id)}` : [],
  );
  return { count: changeCount(files), commands, gates };
}
