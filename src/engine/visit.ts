// One visit of a node or a step, from being ready to its ending. What both shapes do around their work is here, once.

import type { GraphNode, Retry, Step } from '../workflow/model.ts';
import { checkApproval, gatesOf } from './approval/check.ts';
import type { Reopening } from './approval/gates.ts';
import { needsApproval } from './approval/units.ts';
import { endingAfter, withAttempts } from './attempts.ts';
import type { Comparison, NodeEnding, NodeFact } from './events.ts';
import { Stopped } from './failure.ts';
import { recall, writeBack } from './memory/hooks.ts';
import { addressOf } from './scope.ts';
import type { Task, Work } from './task.ts';
import { inWorkspace } from './workspace/attempt.ts';
import { confirmMerge } from './workspace/worktrees.ts';

type Started = Extract<NodeFact, { type: 'node.started' }>;

/** What a graph or a flow supplies for one visit. */
export interface Visit<Ending extends NodeEnding> {
  unit: GraphNode | Step;
  about: { kind: string; name?: string };
  /** The number that the visit has once it starts. */
  number: number;
  retry?: Retry;
  takesSlot: boolean;
  /** The shape's own conditions. It gives how the node ends without starting, or what its `when` compared. */
  consider(): Work<NodeEnding | { compared?: Comparison[] }>;
  /** Completes the ending of a node that is passed over by `--assume-done` or `--answers`. */
  passOver(ending: NodeEnding): NodeEnding;
  /** Takes the run back to these gates. The node is to be visited anew once they have been answered. */
  askFirst(gates: Reopening[]): void;
  /** One attempt. It must be able to start again from the top, finding its place in the node's state. */
  work(): Work<Ending>;
}

/** How a node ends without starting: taken as done on a resume, or too dangerous for a trial run. */
function excuseOf(task: Task, { irreversible }: GraphNode | Step): NodeEnding | undefined {
  const { state, engine, workflow } = task.machine;
  const isAssumed = state.choices.assumeDone.includes(addressOf(state.scope, task.node));
  // A resume refuses to assume a gate done. But it may itself have reopened one, as `--from` does, and that is asked.
  if (isAssumed && !gatesOf(engine.program, workflow, state).awaitsAnswer(task.node)) {
    return { status: 'succeeded', output: task.state.previous, reason: 'It was assumed done on resume.' };
  }
  const { scripted, isTrial } = engine.settings;
  if (!irreversible || !(scripted || isTrial)) return undefined;
  const why = isTrial ? 'is a trial of an evaluation' : 'uses --answers';
  return { status: 'skipped', reason: `It is irreversible, and the run ${why}.`, cause: { kind: 'scripted' } };
}

/** Records the node's start, or gives how it ends without one. */
function* start(task: Task, plan: Visit<NodeEnding>, started: Started): Work<NodeEnding | 'started' | 'put off'> {
  const considered = yield* plan.consider();
  if ('status' in considered) return considered;
  const excuse = excuseOf(task, plan.unit);
  if (excuse) return plan.passOver(excuse);
  if (plan.takesSlot) yield* task.slot();
  const gates = needsApproval(task.machine.engine.program, plan.unit) && (yield* checkApproval(task, plan.unit));
  task.checkStop();
  if (gates) {
    plan.askFirst(gates);
    return 'put off';
  }
  task.record({ compared: considered.compared, ...started }, { visit: plan.number, attempt: 1 });
  return 'started';
}

function* attempt<Ending extends NodeEnding>(task: Task, { unit, work }: Visit<Ending>): Work<Ending> {
  if (unit.memory?.recall) yield* recall(task, unit.memory.recall);
  return yield* inWorkspace(task, unit, work);
}

/** Gives no ending if the node did not start because the run is stopping, or has gone back to a gate. */
export function* visit<Ending extends NodeEnding>(
  task: Task,
  plan: Visit<Ending>,
): Work<Ending | NodeEnding | undefined> {
  const { irreversible } = plan.unit;
  const started: Started = { type: 'node.started', ...plan.about, irreversible };
  if (task.state.status !== 'running') {
    try {
      const outcome = yield* start(task, plan, started);
      if (outcome !== 'started') return outcome === 'put off' ? undefined : outcome;
    } catch (error) {
      return error instanceof Stopped ? undefined : endingAfter(task, error);
    }
  }
  const ending = yield* withAttempts(task, started, { ...plan, retry: irreversible ? undefined : plan.retry }, () =>
    attempt(task, plan),
  );
  if (plan.unit.memory) yield* writeBack(task, plan.unit.memory.writebacks, ending);
  confirmMerge(task);
  return ending;
}
