// Questions about a compiled workflow that are the same for a graph's nodes and a flow's steps.
import type { AgentLimits, GraphNode, Program, Step, Workflow } from './model.ts';

export type Unit = GraphNode | Step;

export function workflowsOf({ root, children }: Program): Workflow[] {
  return [...new Set([root, ...Object.values(children)])];
}

export function unitsOf(workflow: Workflow): Unit[] {
  return workflow.shape === 'graph' ? workflow.nodes : workflow.steps;
}

const indexes = new WeakMap<Workflow, Map<string, Unit>>();

export function unitsById(workflow: Workflow): Map<string, Unit> {
  const index = indexes.get(workflow) ?? new Map(unitsOf(workflow).map((unit) => [unit.id, unit]));
  indexes.set(workflow, index);
  return index;
}

export function childNamed({ children }: Program, name: string): Workflow | undefined {
  return Object.hasOwn(children, name) ? children[name] : undefined;
}

export function childOf(program: Program, unit: Unit): Workflow | undefined {
  return 'call' in unit ? childNamed(program, unit.call.workflow) : undefined;
}

/** What a node or step says about its agent, if it can take a turn. An approval takes one to rework a rejection. */
export function agentLimitsOf(unit: Unit): AgentLimits | undefined {
  if ('limits' in unit) return unit.limits;
  const holder = 'onReject' in unit ? unit.onReject : unit;
  return holder && 'agent' in holder ? holder.agent.limits : undefined;
}

/** The same for every node and step of a program that can take a turn. */
export function agentLimitsIn(program: Program): AgentLimits[] {
  return workflowsOf(program)
    .flatMap(unitsOf)
    .flatMap((unit) => agentLimitsOf(unit) ?? []);
}

/** The events that a program's waits name. */
export function eventsOf(program: Program): Set<string> {
  const units = workflowsOf(program).flatMap(unitsOf);
  return new Set(units.flatMap((unit) => ('wait' in unit && 'event' in unit.wait.on ? unit.wait.on.event : [])));
}

/** Whether any file of a program is Archon's, an included one too. */
export function usesArchon(program: Program): boolean {
  return workflowsOf(program)
    .flatMap((workflow) => [workflow, ...unitsOf(workflow)])
    .some((part) => 'dialect' in part && part.dialect === 'archon');
}
