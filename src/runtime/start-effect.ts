import type { Effect, Outcome } from '../engine/effects.ts';
import type { NodeFact } from '../engine/events.ts';
import type { Job, RunContext } from './context.ts';
import { perform } from './perform.ts';

/** An effect that has been started. */
export interface RunningEffect {
  outcome: Promise<Outcome>;
  cancel(): void;
}

export function startEffect(
  run: RunContext,
  effect: Effect,
  report: (fact: NodeFact) => void,
  committed?: Promise<void>,
): RunningEffect {
  let cancelled = false;
  let end: (() => void) | undefined;
  const job: Job = {
    run: run.within(effect.workspace),
    key: effect.key,
    committed,
    report,
    onCancel(handler: () => void): void {
      end = handler;
      if (cancelled) handler();
    },
  };
  return {
    outcome: perform(job, effect),
    cancel(): void {
      cancelled = true;
      end?.();
    },
  };
}
