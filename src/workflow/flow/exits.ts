import type { Step, Transition } from '../model.ts';
import { failsIntoDecision } from '../traits.ts';

export interface Exit {
  transition: Transition;
  /** The step failed, and the flow goes on all the same. */
  failed: boolean;
}

/** Every way in which a run can leave a step for another. */
export function exitsOf(step: Step, steps: ReadonlyMap<string, Step>): Exit[] {
  const failure = step.transitions.find(({ label }) => label === 'FAILURE');
  const chosen = step.type === 'decision' && new Set(step.branches.map((branch) => branch.transitionId));
  const onward = step.transitions.filter((transition) => (chosen ? chosen.has(transition.id) : transition !== failure));
  const inspected = failsIntoDecision(step.type) && onward.find(({ to }) => steps.get(to)?.type === 'decision');
  const onFailure = failure ?? inspected;
  const exits = onward.map((transition) => ({ transition, failed: false }));
  return onFailure ? [...exits, { transition: onFailure, failed: true }] : exits;
}
