// What an approval would let start, for the person who is asked.
import { written } from '../../expression/written.ts';
import type { Flow, Graph, GraphNode, Program, Workflow } from '../../workflow/model.ts';
import { childOf, type Unit, unitsOf } from '../../workflow/units.ts';
import type { Covered } from '../events.ts';
import { approvedExits, stepsOf } from '../flow/route.ts';
import { reach, Topology } from '../graph/topology.ts';
import { preview } from '../query.ts';
import { addressOf, callersOf, enclosingScopes } from '../scope.ts';
import { INLINE_LIMIT } from '../value.ts';
import { fileKey, filesOf, hasIrreversible, isGate } from './units.ts';

/** What can start after a gate, or from a workflow's start, before another gate is asked. */
interface Ahead {
  units: Unit[];
  /** The workflow can end with no further gate, so what follows it in its parent is ahead too. */
  reachesEnd: boolean;
  timesOf(unit: Unit): number;
}

/** How often the rounds and the rework around a node can repeat it while the gate is asked once. */
function repeatsOf(topology: Topology, node: string, gate?: string): number {
  const around = gate === undefined ? [] : [gate, ...topology.groupsOf(gate)];
  const rounds = topology.groupsOf(node).flatMap((id) => {
    const group = topology.node(id);
    const until = 'until' in group ? group.until : undefined;
    // An interactive group asks again after each round.
    return until && !until.gateMessage && !around.includes(id) ? until.maxIterations : [];
  });
  const reworks = topology.graph.nodes.flatMap((other) => {
    if (other.kind !== 'approval' || !other.onReject || !('rerun' in other.onReject)) return [];
    const repeated = topology.between(other.onReject.rerun, other.id);
    return repeated.includes(node) && !(gate !== undefined && repeated.includes(gate))
      ? other.onReject.maxAttempts
      : [];
  });
  const converging = gate === undefined && topology.converging.has(node) ? topology.graph.converge?.maxRounds : 1;
  return [...rounds, ...reworks].reduce((product, factor) => product * factor, converging ?? 1);
}

function aheadInGraph(graph: Graph, gate?: string): Ahead {
  const topology = Topology.of(graph);
  const below = gate === undefined ? new Set(graph.nodes.map(({ id }) => id)) : topology.after(gate);
  // An interactive loop's approval starts its next round.
  for (const id of gate === undefined ? [] : topology.within(topology.membersOf(gate))) below.add(id);
  const laterGates = new Set([...below].filter((id) => isGate(topology.node(id))));
  const needsAll = ({ triggerRule }: GraphNode): boolean => triggerRule === 'all_success';
  // Such a node starts only on a later gate's approval, and so is that gate's to show.
  const waits = new Map<string, boolean>();
  function waitsForLater(id: string): boolean {
    const known = waits.get(id);
    if (known !== undefined) return known;
    const node = topology.node(id);
    const parents = topology.waitsFor(id).filter((other) => below.has(other) || other === gate);
    const isHeld = (other: string): boolean => other !== gate && (laterGates.has(other) || waitsForLater(other));
    const found =
      (node.parent !== undefined && below.has(node.parent) && waitsForLater(node.parent)) ||
      (needsAll(node) && parents.length > 0 && parents.every(isHeld));
    waits.set(id, found);
    return found;
  }
  const ahead = new Set([...below].filter((id) => !waitsForLater(id)));
  return {
    units: graph.nodes.filter(({ id }) => ahead.has(id)),
    reachesEnd: [...laterGates].every((id) => topology.node(id).when !== undefined),
    timesOf: ({ id }) => repeatsOf(topology, id, gate),
  };
}

function aheadInFlow(flow: Flow, gate?: string): Ahead {
  const steps = stepsOf(flow);
  const first = flow.steps.find((step) => (gate === undefined ? step.type === 'start' : step.id === gate));
  const ahead = reach(first ? approvedExits(first) : [], (id) => {
    const step = steps.get(id);
    const exits = step?.transitions.map(({ to }) => to) ?? [];
    return step && isGate(step) ? exits.filter((to) => !approvedExits(step).includes(to)) : exits;
  });
  const units = flow.steps.filter(({ id }) => ahead.has(id));
  return { units, reachesEnd: units.some(({ type }) => type === 'end'), timesOf: () => 1 };
}

function aheadOf(workflow: Workflow, gate?: string): Ahead {
  return workflow.shape === 'graph' ? aheadInGraph(workflow, gate) : aheadInFlow(workflow, gate);
}

function textOf(unit: Unit): string {
  if ('body' in unit) return unit.body.source;
  if ('command' in unit) return written(unit.command);
  if ('call' in unit) return `The workflow "${unit.call.workflow}"`;
  if (!('prompt' in unit)) return '';
  if (Array.isArray(unit.prompt)) return written(unit.prompt);
  return 'text' in unit.prompt ? written(unit.prompt.text) : '';
}

/** What only the run can tell. */
export interface Known {
  /** The text of the files that irreversible nodes name, by their keys. */
  texts: Record<string, string>;
  /** The node has succeeded already, as it may have when its gate is asked again. */
  isDone(unit: Unit, workflow: Workflow): boolean;
  /** How many children a fan-out or a task list will start, or null. */
  countOf(unit: Unit, workflow: Workflow): number | null;
}

interface Level {
  workflow: Workflow;
  call?: string;
  /** What comes before the ids of its nodes in their addresses. */
  prefix: string;
}

function coveredIn(program: Program, level: Level, ahead: Ahead, known: Known): Covered[] {
  return ahead.units.flatMap((unit): Covered[] => {
    if (known.isDone(unit, level.workflow) && ahead.timesOf(unit) === 1) return [];
    const child = childOf(program, unit);
    const own: Covered[] = [];
    if (unit.irreversible) {
      const files = filesOf(unit).flatMap((file) => known.texts[fileKey(level.call, unit, file)] ?? []);
      const command = preview([textOf(unit), ...files].filter(Boolean).join('\n\n'), INLINE_LIMIT);
      own.push({ node: level.prefix + unit.id, command, times: ahead.timesOf(unit) });
    }
    if (!child || !('call' in unit) || !hasIrreversible(program, child)) return own;
    const isMany = 'kind' in unit ? unit.fanOut !== undefined : unit.type === 'execute_task_list';
    const count = isMany ? known.countOf(unit, level.workflow) : 1;
    const inner = {
      workflow: child,
      call: unit.call.workflow,
      prefix: `${level.prefix}${unit.id}[${isMany ? '*' : 0}]/`,
    };
    const scaled = ({ times, ...covered }: Covered): Covered => ({
      ...covered,
      times: times === null || count === null ? null : times * count * ahead.timesOf(unit),
    });
    return [...own, ...coveredIn(program, inner, aheadOf(child), known).map(scaled)];
  });
}

/** The irreversible nodes that a gate's approval lets start: in its workflow, in their children, and in its parents. */
export function coversOf(program: Program, scope: string, gate: string, known: Known): Covered[] {
  const scopes = enclosingScopes(scope).reverse();
  const ids = [...callersOf(scope), gate];
  const levels: (Level & { id: string })[] = [];
  let [workflow, call]: [Workflow | undefined, string?] = [program.root];
  for (const [depth, id] of ids.entries()) {
    if (!workflow) break;
    levels.unshift({ workflow, call, id, prefix: addressOf(scopes[depth] ?? '', '') });
    const unit: Unit | undefined = unitsOf(workflow).find((other) => other.id === id);
    [workflow, call] = unit && 'call' in unit ? [childOf(program, unit), unit.call.workflow] : [undefined];
  }
  const covered: Covered[] = [];
  for (const level of levels) {
    const ahead = aheadOf(level.workflow, level.id);
    covered.push(...coveredIn(program, level, ahead, known));
    if (!ahead.reachesEnd) break;
  }
  return covered;
}

/** Whether the approvals in a child let something irreversible start in a workflow above it. */
export function parentsRestOn(program: Program, scope: string): boolean {
  const [caller, parent] = [callersOf(scope).at(-1), enclosingScopes(scope)[1]];
  if (caller === undefined || parent === undefined || !hasIrreversible(program, program.root)) return false;
  return coversOf(program, parent, caller, { texts: {}, isDone: () => false, countOf: () => null }).length > 0;
}
