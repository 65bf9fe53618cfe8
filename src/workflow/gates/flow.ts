// The gate proof for a flow: is there a route to the step, from the start or from the step itself, with no gate on it?

import { exitsOf } from '../flow/exits.ts';
import { type FlowState, type Move, statesOf } from '../flow/states.ts';
import type { Flow, Step, Transition } from '../model.ts';
import { STEP_TRAITS } from '../traits.ts';
import { components, reversed } from '../walk.ts';
import { abridged, type Breach, type ChildIsOpen, type Prover } from './prover.ts';

const BUDGET = 3_000_000;
const MAX_SHOWN = 10;

/** How each state was first reached. */
type Routes = Map<FlowState, { from: FlowState; move: Move }>;

/** Whether taking this transition means that a person approved. */
function isApproval({ type }: Step, { label }: Transition): boolean {
  return STEP_TRAITS[type].approves === true && label !== 'REJECTED';
}

export function flowProver(flow: Flow, childIsOpen: ChildIsOpen): Prover {
  const { states } = statesOf(flow);
  const statesAt = reversed(states, ({ step }) => [step.id]);
  let budget = BUDGET;

  function approves({ step, tasks = 0 }: FlowState, move: Move): boolean {
    if (isApproval(step, move.transition)) return true;
    const needsChild = step.type === 'sub_workflow' || (step.type === 'execute_task_list' && tasks > 0);
    return needsChild && !move.failed && !childIsOpen(step.call.workflow);
  }

  /** Breadth first, so that an example is as short as can be. It stops on reaching `goal`. */
  function ungatedRoutes(sources: FlowState[], goal?: Step): Routes {
    const routes: Routes = new Map();
    const queue = [...sources];
    for (const from of queue) {
      // When the goal's step starts a child, a gate in that child may come before the child's irreversible work.
      // So leaving the goal never counts as an approval for its next visit.
      const isFirst = from.step === goal;
      for (const move of from.moves) {
        budget--;
        if (routes.has(move.to) || (!isFirst && approves(from, move))) continue;
        routes.set(move.to, { from, move });
        if (move.to.step === goal) return routes;
        queue.push(move.to);
      }
    }
    return routes;
  }

  function describe(routes: Routes, last: FlowState, first: Step | undefined): string {
    const names = [last.step.id];
    for (
      let hop = routes.get(last);
      hop && budget-- > 0;
      hop = hop.from.step === first ? undefined : routes.get(hop.from)
    ) {
      const how = hop.move.failed ? 'fails' : hop.from.moves.length > 1 && hop.move.transition.label;
      names.push(how ? `${hop.from.step.id} (${how})` : hop.from.step.id);
    }
    if (budget < 0) names.push('…');
    return `For example: ${abridged(names.reverse(), MAX_SHOWN).join(' → ')}.`;
  }

  const fromStart = ungatedRoutes(states.slice(0, 1));
  const cycling = ungatedCycles(flow);
  return {
    isOpen: (): boolean => [...fromStart.keys()].some(({ step }) => step.type === 'end'),
    breachOf(id: string): Breach | undefined {
      const visits = statesAt(id);
      const step = visits[0]?.step;
      if (step && cycling.has(step)) {
        if (budget <= 0)
          return { example: 'It lies on a cycle that is too large to check.', repeat: true, unproved: true };
        const routes = ungatedRoutes(visits, step);
        const again = visits.find((visit) => routes.has(visit));
        if (again) return { example: describe(routes, again, step), repeat: true };
      }
      const first = visits.find((visit) => fromStart.has(visit));
      return first && { example: describe(fromStart, first, undefined) };
    },
  };
}

/** The steps that lie on a cycle with no approval. Only these need a search of their own. */
function ungatedCycles(flow: Flow): Set<Step> {
  const steps = new Map(flow.steps.map((step) => [step.id, step]));
  const next = (step: Step): Step[] =>
    exitsOf(step, steps).flatMap(({ transition }) =>
      isApproval(step, transition) ? [] : (steps.get(transition.to) ?? []),
    );
  const isCycle = (members: Step[]): boolean => members.length > 1 || members.some((step) => next(step).includes(step));
  return new Set(components(flow.steps, next).filter(isCycle).flat());
}
