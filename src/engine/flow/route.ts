import type { Flow, Step, Transition } from '../../workflow/model.ts';
import { failsIntoDecision } from '../../workflow/traits.ts';
import type { NodeEnding } from '../events.ts';
import { Failure } from '../failure.ts';

const stepsByFlow = new WeakMap<Flow, Map<string, Step>>();

export function stepsOf(flow: Flow): Map<string, Step> {
  const steps = stepsByFlow.get(flow) ?? new Map(flow.steps.map((step) => [step.id, step]));
  stepsByFlow.set(flow, steps);
  return steps;
}

/** The steps that this one has a transition to. */
export function stepsAfter(flow: Flow, id: string): string[] {
  return (
    stepsOf(flow)
      .get(id)
      ?.transitions.map(({ to }) => to) ?? []
  );
}

const sourcesByFlow = new WeakMap<Flow, Map<string, string[]>>();

/** The steps that have a transition to this one. */
export function stepsBefore(flow: Flow, id: string): string[] {
  let sources = sourcesByFlow.get(flow);
  if (!sources) {
    sources = new Map(flow.steps.map((step): [string, string[]] => [step.id, []]));
    for (const step of flow.steps) for (const { to } of step.transitions) sources.get(to)?.push(step.id);
    sourcesByFlow.set(flow, sources);
  }
  return sources.get(id) ?? [];
}

/** Where a gate, or a step whose child has one, leads once it is approved. */
export function approvedExits(step: Step): string[] {
  const usual = usualTransition(step);
  return usual ? [usual.to] : [];
}

export function along(transition: Transition | undefined): NonNullable<NodeEnding['next']> {
  if (!transition) throw new Failure('It has no transition to follow.', 'fatal');
  return { to: transition.to, label: transition.label };
}

export function labelled(step: Step, label: string): Transition | undefined {
  return step.transitions.find((transition) => transition.label === label);
}

/** The way on for a step that has no result to choose by. */
export function usualTransition(step: Step): Transition | undefined {
  if (step.type === 'review') return labelled(step, 'APPROVED');
  if (step.type === 'gate') return step.transitions.find((transition) => transition.label !== 'REJECTED');
  if (step.type !== 'decision') return step.transitions.find((transition) => transition.label !== 'FAILURE');
  const fallback = step.branches.find((branch) => branch.isDefault);
  return step.transitions.find((transition) => transition.id === fallback?.transitionId);
}

export function succeeded(step: Step, facts: Partial<NodeEnding> = {}): NodeEnding {
  return { status: 'succeeded', ...facts, next: facts.next ?? along(usualTransition(step)) };
}

/** A failed step follows FAILURE, or goes on to a decision that can inspect it. Otherwise the flow stops here. */
export function failed(flow: Flow, step: Step, error: string, facts: Partial<NodeEnding> = {}): NodeEnding {
  const usual = failsIntoDecision(step.type) ? usualTransition(step) : undefined;
  const inspected = usual && stepsOf(flow).get(usual.to)?.type === 'decision' ? usual : undefined;
  const transition = labelled(step, 'FAILURE') ?? inspected;
  return { ...facts, status: 'failed', error, next: transition && along(transition) };
}
