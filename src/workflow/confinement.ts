// Which sandbox and which secrets a node ends up with, given its workflow, its groups, its callers and the floor.
import type { GroupNode, Program, Sandbox, Workflow } from './model.ts';
import { traitsOf } from './traits.ts';
import { agentLimitsOf, childOf, type Unit, unitsById, unitsOf, workflowsOf } from './units.ts';

export type SandboxFloor = { sandbox?: 'agents' | 'all' };

export interface Confinement {
  sandbox?: Sandbox;
  secrets: string[];
  /** The node in another file whose sandbox this is, which nothing below it can widen. */
  heldBy?: string;
  /** Only the floor asks for the sandbox. */
  byFloor?: true;
}

const BARE: Sandbox = { network: [], write: [], read: [] };

function add(base: Sandbox | undefined, own: Sandbox | false | undefined): Sandbox | undefined {
  if (own === undefined) return base;
  if (own === false || !base) return own || undefined;
  const both = (key: keyof Sandbox): string[] => [...new Set([...base[key], ...own[key]])];
  return { network: both('network'), write: both('write'), read: both('read') };
}

function unitOf(workflow: Workflow, id: string | undefined): Unit | undefined {
  return id === undefined ? undefined : unitsById(workflow).get(id);
}

function groupOf(workflow: Workflow, unit: Unit): GroupNode | undefined {
  const group = 'parent' in unit ? unitOf(workflow, unit.parent) : undefined;
  return group && 'members' in group ? group : undefined;
}

/** What a node hands to the nodes of another file: its child's, or those that it includes. */
function handed({ sandbox, heldBy }: Confinement, from: Unit, file: Sandbox | false | undefined): Confinement {
  return sandbox ? { sandbox, heldBy: heldBy ?? from.id, secrets: [] } : { sandbox: file || undefined, secrets: [] };
}

/** What a workflow gives its nodes. `caller` is the node that starts it, with what that one has. */
export function confinementAtTop(workflow: Workflow, caller?: [Unit, Confinement]): Confinement {
  return caller
    ? handed(caller[1], caller[0], workflow.sandbox)
    : { sandbox: workflow.sandbox || undefined, secrets: [] };
}

/** What the files say of a node, before the floor. `top` is from `confinementAtTop`. */
export function confinementIn(workflow: Workflow, unit: Unit, top: Confinement): Confinement {
  const group = groupOf(workflow, unit);
  let outer = group ? confinementIn(workflow, group, top) : top;
  if (group?.kind === 'include') outer = { ...handed(outer, group, group.includedSandbox), secrets: outer.secrets };
  return {
    sandbox: outer.heldBy ? outer.sandbox : add(outer.sandbox, unit.sandbox),
    secrets: [...new Set([...outer.secrets, ...(unit.secrets ?? [])])],
    heldBy: outer.heldBy,
  };
}

/** The node of another file that brought this one in, with what it has: the nearest include, or else the `caller`. */
export function starterOf({ workflow, unit, caller }: Use): Use['caller'] {
  let group = groupOf(workflow, unit);
  while (group && group.kind !== 'include') group = groupOf(workflow, group);
  return group ? [group, confinementIn(workflow, group, confinementAtTop(workflow, caller))] : caller;
}

export function underFloor(confinement: Confinement, unit: Unit | undefined, floor: SandboxFloor): Confinement {
  const applies = floor.sandbox === 'all' || (floor.sandbox === 'agents' && unit && agentLimitsOf(unit));
  return applies && !confinement.sandbox ? { ...confinement, sandbox: BARE, byFloor: true } : confinement;
}

/** The workflow that `callers` started, the root's first, with what it gives its nodes. */
export function startedBy(program: Program, callers: string[]): { workflow: Workflow; top: Confinement } {
  let workflow = program.root;
  let top = confinementAtTop(workflow);
  for (const id of callers) {
    const caller = unitOf(workflow, id);
    const child = caller && childOf(program, caller);
    if (!caller || !child) throw new Error(`"${id}" starts no child of "${workflow.name}".`);
    top = confinementAtTop(child, [caller, confinementIn(workflow, caller, top)]);
    workflow = child;
  }
  return { workflow, top };
}

/** `callers` are the nodes that started its workflow. A worktree's setup is no node of the file. */
export function confinementOf(program: Program, callers: string[], node: string, floor: SandboxFloor): Confinement {
  const { workflow, top } = startedBy(program, callers);
  const unit = unitOf(workflow, node);
  return underFloor(unit ? confinementIn(workflow, unit, top) : top, unit, floor);
}

/** Whether the node itself starts a command, or else takes a turn. */
export function performs(unit: Unit): 'process' | 'agent' | undefined {
  const { performer } = traitsOf('kind' in unit ? unit.kind : unit.type);
  const hasTest = ('until' in unit && unit.until?.bash) || ('wait' in unit && 'check' in unit.wait.on);
  return performer === 'process' || hasTest ? 'process' : agentLimitsOf(unit) && 'agent';
}

export interface Use {
  workflow: Workflow;
  unit: Unit;
  /** With the floor applied. */
  confinement: Confinement;
  caller?: [Unit, Confinement];
}

/** Every node of a program. One of a child comes once for each different confinement that its callers have. */
export function* usesOf(program: Program, floor: SandboxFloor): Generator<Use> {
  const seen = new Set<string>();
  const calls: [Workflow, Use['caller']][] = [[program.root, undefined]];
  for (const [workflow, caller] of calls) {
    const top = confinementAtTop(workflow, caller);
    for (const unit of unitsOf(workflow)) {
      const confinement = confinementIn(workflow, unit, top);
      yield { workflow, unit, confinement: underFloor(confinement, unit, floor), caller };
      if (!('call' in unit)) continue;
      const child = childOf(program, unit);
      const key = JSON.stringify([unit.call.workflow, confinement]);
      if (child && !seen.has(key)) calls.push([child, [unit, confinement]]);
      seen.add(key);
    }
  }
}

const mentions = new WeakMap<Program, { sandbox: boolean; secrets: string[] }>();

/** Whether any file of a program asks for a sandbox, and all the secrets that they name. */
export function confinementAsked(program: Program): { sandbox: boolean; secrets: string[] } {
  const known = mentions.get(program);
  if (known) return known;
  const workflows = workflowsOf(program);
  const units = workflows.flatMap(unitsOf);
  const asked = {
    sandbox: [...workflows, ...units].some((one) => one.sandbox || ('includedSandbox' in one && one.includedSandbox)),
    secrets: [...new Set(units.flatMap(({ secrets }) => secrets ?? []))],
  };
  mentions.set(program, asked);
  return asked;
}

/** A host agent can neither be sandboxed nor be given a secret. */
export function needsEngine(program: Program): boolean {
  const { sandbox, secrets } = confinementAsked(program);
  return sandbox || secrets.length > 0;
}

/** Whether anything in a run may be sandboxed or given a secret. Other runs load nothing of `src/sandbox`. */
export function isConfined(program: Program, floor: SandboxFloor): boolean {
  return needsEngine(program) || floor.sandbox !== undefined;
}
