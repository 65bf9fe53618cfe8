// What the approval check needs to know about nodes and steps, from the program alone.
import type { Template } from '../../expression/types.ts';
import type { Program, Workflow } from '../../workflow/model.ts';
import { traitsOf } from '../../workflow/traits.ts';
import { childOf, type Unit, unitsOf } from '../../workflow/units.ts';

/** It asks a person for approval itself: an approval node, a gate step or a loop that asks before it finishes. */
export function isGate(unit: Unit): boolean {
  if ('until' in unit && unit.until?.gateMessage) return !unit.until.finishesUnasked;
  return traitsOf('kind' in unit ? unit.kind : unit.type).approves === true;
}

/** It is a gate or a question, so only an answer passes it. */
export function asksPerson(unit: Unit): boolean {
  return isGate(unit) || traitsOf('kind' in unit ? unit.kind : unit.type).performer === 'person';
}

/** Gives a test of whether a workflow, or any child below it, has a unit that passes `test`. */
function anywhereIn(test: (unit: Unit) => boolean): (program: Program, workflow?: Workflow) => boolean {
  const known = new WeakMap<Workflow, boolean>();
  return function has(program: Program, workflow?: Workflow): boolean {
    if (!workflow) return false;
    const found =
      known.get(workflow) ?? unitsOf(workflow).some((unit) => test(unit) || has(program, childOf(program, unit)));
    known.set(workflow, found);
    return found;
  };
}

export const hasGate = anywhereIn(isGate);
export const hasAsking = anywhereIn(asksPerson);
export const hasIrreversible = anywhereIn((unit) => unit.irreversible === true);
export const namesSecrets = anywhereIn((unit) => unit.secrets !== undefined);
export const namesFiles = anywhereIn((unit) => filesOf(unit).length > 0);

/** It is a gate, or starts a child that has one. */
export function mayApprove(program: Program, unit: Unit): boolean {
  return isGate(unit) || hasGate(program, childOf(program, unit));
}

/** It is a gate or a question, or starts a child that has one. */
export function mayAsk(program: Program, unit: Unit): boolean {
  return asksPerson(unit) || hasAsking(program, childOf(program, unit));
}

/** It is irreversible, or starts a child that has something irreversible. */
export function needsApproval(program: Program, unit: Unit): boolean {
  return unit.irreversible === true || hasIrreversible(program, childOf(program, unit));
}

export interface NamedFile {
  kind: 'scripts' | 'commands' | 'instructions';
  name: string;
}

/** The files that are read when the unit runs. They are outside the definition that a run stores. */
export function filesOf(unit: Unit): NamedFile[] {
  if ('instructionFiles' in unit) return unit.instructionFiles.map((name) => ({ kind: 'instructions', name }));
  if (!('kind' in unit)) return [];
  if (unit.kind === 'script') return unit.name === undefined ? [] : [{ kind: 'scripts', name: unit.name }];
  return 'prompt' in unit && 'command' in unit.prompt ? [{ kind: 'commands', name: unit.prompt.command }] : [];
}

/** Names one unit's use of a file among all those of a program. `call` is the name of its workflow, if that is a child. */
export function fileKey(call: string | undefined, unit: Unit, { name }: NamedFile): string {
  return JSON.stringify([call ?? '', unit.id, name]);
}

/** The files that a unit names, with those of every child below it, by their keys. */
export function filesBelow(program: Program, call: string | undefined, top: Unit): Map<string, NamedFile> {
  const found = new Map<string, NamedFile>();
  const seen = new Set<string>();
  const visit = (owner: string | undefined, unit: Unit): void => {
    for (const file of filesOf(unit)) found.set(fileKey(owner, unit, file), file);
    const child = childOf(program, unit);
    if (!child || !('call' in unit) || seen.has(unit.call.workflow)) return;
    seen.add(unit.call.workflow);
    for (const inner of unitsOf(child)) visit(unit.call.workflow, inner);
  };
  visit(call, top);
  return found;
}

/** What a unit says to an agent or a person, or gives to a child. A command file is not known until it is read. */
export function templatesOf(unit: Unit): Template[] {
  if ('call' in unit) return [...Object.values(unit.call.inputs), unit.call.arguments ?? []];
  if (!('prompt' in unit)) return 'message' in unit && unit.message ? [unit.message] : [];
  const { prompt } = unit;
  if (Array.isArray(prompt)) return [prompt];
  return 'text' in prompt ? [prompt.text] : Object.values(prompt.with ?? {});
}

export function readsRejection(template: Template): boolean {
  return template.some(
    (part) => typeof part !== 'string' && part.from.kind === 'builtin' && part.from.name === 'REJECTION_REASON',
  );
}
