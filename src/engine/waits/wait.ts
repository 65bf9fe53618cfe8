// The one way in which a task waits for something outside the run: an answer, a signal or a time.

import type { Outcome } from '../effects.ts';
import { Failure } from '../failure.ts';
import type { Task, Work } from '../task.ts';
import { afterWork } from '../workspace/checkpoints.ts';

/** A delay up to this long keeps its process, so the run goes on showing as running. */
const BRIEF_MS = 60_000;

/**
 * Waits, perhaps across processes, on the ticket that the task has open. It gives the answer or the signal, and nothing
 * once `at` has come. An answer was accepted in time, so it counts even if the time has passed since.
 */
export function* outcomeOrTime<Type extends Outcome['type']>(
  task: Task,
  at = task.state.open?.until,
): Work<Extract<Outcome, { type: Type }> | undefined> {
  const { engine } = task.machine;
  const { waits } = engine;
  const { open } = task.state;
  if (!open) throw new Error(`"${task.node}" has no open ticket.`);
  // Times that passed while nothing was awake still come in their order.
  let isDue = false;
  task.stopWaiting = waits.hold(task, open, at, () => {
    isDue = true;
    task.nudge();
  });
  try {
    for (;;) {
      const answer = waits.answers.get(open.ticket);
      if (answer?.type === 'failed') throw new Failure(answer.problem.message, answer.problem.class);
      if (answer) return answer as Extract<Outcome, { type: Type }>;
      task.checkStop();
      // A signal is too late for a wait that ran out while nothing was awake, and is kept for another.
      const isLate = at !== undefined && at <= engine.now && open.kind === 'sleep' && open.since < engine.now;
      const signal = open.kind === 'sleep' && open.event !== undefined && !isLate && waits.signalOf(open.event);
      if (signal) return { type: 'signal', signal } as Extract<Outcome, { type: Type }>;
      if (isDue) return undefined;
      yield;
    }
  } finally {
    task.stopWaiting();
  }
}

/** Sleeps through what is left of the delay that the task has open, if it has one. */
export function* finishDelay(task: Task): Work<void> {
  const { open } = task.state;
  if (open?.kind !== 'sleep' || open.reason === undefined) return;
  task.machine.releaseSlot(task);
  yield* outcomeOrTime(task);
  task.record({ type: 'wait.ended', ticket: open.ticket, by: 'time' });
}

/**
 * Sleeps until a time, in the middle of a node's work, giving up its slot. The run may pause meanwhile. Then another
 * process finishes the delay, and starts the node's work again from the top.
 */
export function* delayUntil(task: Task, until: number, reason: string): Work<void> {
  yield* afterWork(task);
  const since = task.machine.engine.now;
  task.checkStop();
  const brief = (reason === 'retry' && until - since <= BRIEF_MS) || undefined;
  task.record({ type: 'wait.opened', ticket: task.ticket, since, until, reason, brief });
  yield* finishDelay(task);
}
