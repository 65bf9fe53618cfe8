import type { Program, Workflow } from '../workflow/model.ts';
import { childOf, type Unit, unitsOf } from '../workflow/units.ts';
import { stepsAfter } from './flow/route.ts';
import { reach, Topology } from './graph/topology.ts';
import { isSettled, nodeState, type RunState, type ScopeState } from './state.ts';

function stillToRun(workflow: Workflow, state: ScopeState): Unit[] {
  if (workflow.shape === 'flow') {
    const ahead = reach([state.flow.at ?? ''], (id) => stepsAfter(workflow, id));
    return workflow.steps.filter(({ id }) => ahead.has(id));
  }
  const topology = Topology.of(workflow);
  const isOpen = (id: string): boolean => !isSettled(nodeState(state, id).status);
  const mayRepeat = (group: string): boolean => isOpen(group) && topology.node(group).kind === 'loop_group';
  return workflow.nodes.filter(({ id }) => isOpen(id) || topology.groupsOf(id).some(mayRepeat));
}

/** The nodes and steps that a run has yet to finish, its children's included. With no `run`, it has not begun. */
export function unfinishedUnits(program: Program, run?: RunState): Map<Unit, Workflow> {
  const found = new Map<Unit, Workflow>();
  const whole = new Set<Workflow>();
  function add(workflow: Workflow, state?: ScopeState): void {
    if (whole.has(workflow)) return;
    if (!state) whole.add(workflow);
    for (const unit of state ? stillToRun(workflow, state) : unitsOf(workflow)) {
      found.set(unit, workflow);
      const child = childOf(program, unit);
      const node = state?.nodes.get(unit.id);
      const started = [...(node?.children?.values() ?? [])];
      if (child && started.length < (node?.childCount ?? 1)) add(child);
      for (const { scope, ending } of started) if (child && !ending) add(child, run?.scopes.get(scope));
    }
  }
  add(program.root, run?.scopes.get(''));
  return found;
}
