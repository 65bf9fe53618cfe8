// Why an approval no longer stands. Each reason is a sentence for the person who is asked again.

import type { Program } from '../../workflow/model.ts';
import type { FileDigests } from '../events.ts';
import { callersOf } from '../scope.ts';
import type { Approval } from '../state.ts';
import type { GateEdits } from '../workspace/types.ts';
import type { Gates } from './gates.ts';
import { filesBelow, type NamedFile } from './units.ts';

const FILE_WORDS: Record<NamedFile['kind'], string> = {
  scripts: 'script',
  commands: 'command file',
  instructions: 'instruction file',
};

export function outputChanged(id: string): string {
  return `The output of "${id}" has changed.`;
}

export function wasEdited(id: string): string {
  return `"${id}" was edited or added.`;
}

function settingsChanged(ids: string[]): string[] {
  const names = ids.map((id) => `"${id}"`).join(', ');
  return ids.length > 0 ? [`A setting at the top of a file has changed for ${names}.`] : [];
}

/** The node that is about to start, and the world as it is now. */
export interface Now {
  program: Program;
  gates: Gates;
  node: string;
  /** Left out where the files are compared later, by the child that reads them. */
  files?: FileDigests;
  /** What has been done to the run's files since each gate opened. */
  edits?: GateEdits[];
  /** The floor takes approvals only from a person. */
  needsPerson: boolean;
}

/** `gate` is left out for an approval that a parent handed down, which is older than everything in this workflow. */
export function changedFiles(
  { program, gates, node, files }: Now,
  approved: FileDigests = {},
  gate?: string,
): string[] {
  if (!files) return [];
  const since = gate === undefined ? 0 : (gates.state.nodes.get(gate)?.approval?.openedAt ?? 0);
  const changed = gates
    .wayTo(node, gate)
    .filter(({ id, endedAt }) => id === node || endedAt > since)
    .flatMap(({ id }) => [...filesBelow(program, gates.state.call, gates.unit(id))])
    .filter(([key]) => key in approved && approved[key] !== files[key])
    .map(([, { kind, name }]) => `The ${FILE_WORDS[kind]} "${name}" was edited.`);
  return [...new Set(changed)];
}

/** `gate` is left out for an approval that a parent handed down, which is that of the latest gate above this workflow. */
export function editedFiles({ gates: { state }, edits = [] }: Now, gate?: string): string[] {
  const isIts = ({ scope, node }: GateEdits): boolean =>
    scope.startsWith(state.scope) && (callersOf(scope.slice(state.scope.length))[0] ?? node) === gate;
  const found =
    gate === undefined ? edits.filter(({ scope }) => !scope.startsWith(state.scope)).slice(0, 1) : edits.filter(isIts);
  return found.flatMap(({ changed }) => changed ?? []);
}

/** How the work that would start, or the terms on which it may, differ from those that were approved. */
export function workChanges(now: Now, gate: string, { openedAt, byPerson, files }: Approval): string[] {
  const { gates, node, needsPerson } = now;
  const way = gates.wayTo(node, gate);
  const edited = way.filter(({ editedAt }) => editedAt > openedAt);
  // A node that had finished before a setting changed did not run under it.
  const underOtherSettings = way.filter(
    ({ id, editedAt, endedAt }) =>
      editedAt <= openedAt &&
      gates.state.nodes.get(id)?.inheritedAnewAt?.some((at) => at > openedAt && (id === node || at < endedAt)),
  );
  return [
    ...(needsPerson && !byPerson ? ['It now takes an answer only from a person.'] : []),
    ...((gates.state.nodes.get(gate)?.editedAt ?? 0) > openedAt ? [wasEdited(gate)] : []),
    ...(gates.state.inputsChangedAt > openedAt ? ['The workflow has gained an input.'] : []),
    ...edited.map(({ id }) => wasEdited(id)),
    ...settingsChanged(underOtherSettings.map(({ id }) => id)),
    ...changedFiles(now, files, gate),
    ...((gates.state.forkedAt ?? 0) > openedAt ? ['It was approved in the run that this one was forked from.'] : []),
    ...editedFiles(now, gate),
  ];
}
