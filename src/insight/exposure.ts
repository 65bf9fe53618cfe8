// Finds the nodes that run outside the sandbox, in files that a sandboxed agent may have changed and nobody has approved.
import { isGate } from '../engine/approval/units.ts';
import { performs, usesOf } from '../workflow/confinement.ts';
import type { Flow, Graph, GraphNode, Program, Workflow } from '../workflow/model.ts';
import type { Finding } from '../workflow/source.ts';
import { agentLimitsOf, type Unit, unitsOf, workflowsOf } from '../workflow/units.ts';
import { postOrder, reversed } from '../workflow/walk.ts';
import type { Floor } from '../workspace/types.ts';

/** Gives a test of whether a unit may run after `agent`, or beside it, with no gate between them. */
type Exposure = (agent: Unit) => (unit: Unit) => boolean;

const ONLY_READS = /^(Read|Glob|Grep|WebFetch|WebSearch|TodoWrite)\b/i;

function inFlow({ steps }: Flow): Exposure {
  const byId = new Map<string, Unit>(steps.map((step) => [step.id, step]));
  const next = (unit: Unit): Unit[] =>
    'transitions' in unit && !isGate(unit) ? unit.transitions.flatMap(({ to }) => byId.get(to) ?? []) : [];
  return (agent) => {
    const reached = new Set(postOrder(next(agent), next));
    return (unit) => reached.has(unit);
  };
}

function inGraph({ nodes, converge }: Graph): Exposure {
  const byId = new Map(nodes.map((node) => [node.id, node]));
  const named = (ids: (string | undefined)[]): GraphNode[] => ids.flatMap((id) => byId.get(id ?? '') ?? []);
  const groupsOf = (node: GraphNode): GraphNode[] => postOrder(named([node.parent]), ({ parent }) => named([parent]));
  const awaited = (node: GraphNode): GraphNode[] =>
    named([
      ...[node, ...groupsOf(node)].flatMap(({ dependsOn }) => dependsOn),
      ...('members' in node ? node.members : []),
    ]);
  const followers = reversed(nodes, awaited);
  const rounds = new Set(postOrder(named([converge?.check]), awaited));
  const loopsOf = (node: GraphNode): unknown[] => [
    ...groupsOf(node).filter(({ kind }) => kind === 'loop_group'),
    ...(rounds.has(node) ? [rounds] : []),
  ];
  return (unit) => {
    const agent = unit as GraphNode;
    const gates = postOrder([agent], followers).filter(isGate);
    const approved = new Set(postOrder(gates.flatMap(followers), followers));
    const earlier = new Set(postOrder(awaited(agent), awaited));
    // What comes before the agent in a loop also comes after it, unless each round ends at a gate.
    const open = loopsOf(agent).filter((loop) => !gates.some((gate) => gate === loop || loopsOf(gate).includes(loop)));
    return (other) => {
      const node = other as GraphNode;
      return earlier.has(node) ? loopsOf(node).some((loop) => open.includes(loop)) : !approved.has(node);
    };
  };
}

export function unsandboxedAfterAgent(program: Program, floor: Floor): Finding[] {
  const [writers, outside] = [new Set<Unit>(), new Set<Unit>()];
  for (const { unit, confinement } of usesOf(program, floor)) {
    const limits = agentLimitsOf(unit);
    if (!confinement.sandbox && performs(unit)) outside.add(unit);
    if (confinement.sandbox && limits && !limits.allowedTools?.every((tool) => ONLY_READS.test(tool)))
      writers.add(unit);
  }
  if (writers.size === 0 || outside.size === 0) return [];
  const below = (unit: Unit): Unit[] => {
    const child = 'call' in unit ? program.children[unit.call.workflow] : undefined;
    return child ? unitsOf(child) : [];
  };
  const holds = (set: Set<Unit>, unit: Unit): boolean => postOrder([unit], below).some((one) => set.has(one));

  function findingsIn(workflow: Workflow): Finding[] {
    const units = unitsOf(workflow);
    // Changes that are kept aside reach the run's files only through an `apply` node.
    const changesFiles = (unit: Unit): boolean =>
      'kind' in unit && unit.kind === 'apply'
        ? units.some((from) => from.id === unit.from && holds(writers, from))
        : holds(writers, unit) && unit.worktree?.merge !== false;
    const exposure = workflow.shape === 'graph' ? inGraph(workflow) : inFlow(workflow);
    const left = new Set(units.filter((unit) => holds(outside, unit)));
    return units.filter(changesFiles).flatMap((agent) => {
      const isExposed = left.size > 0 ? exposure(agent) : (): boolean => false;
      return [...left]
        .filter((unit) => unit !== agent && isExposed(unit) && left.delete(unit))
        .map((unit): Finding => {
          const message = `"${unit.id}" runs outside the sandbox, in files that a sandboxed agent could have changed in "${agent.id}". Sandbox it, or put an approval between them.`;
          return { severity: 'warning', code: 'unsandboxed-after-agent', message, ...unit.site };
        });
    });
  }
  return workflowsOf(program).flatMap(findingsIn);
}
