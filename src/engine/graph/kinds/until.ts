// When a loop or a loop group is finished.

import { userData } from '../../../expression/quote.ts';
import type { GraphNode, Until } from '../../../workflow/model.ts';
import type { NodeEnding } from '../../events.ts';
import { Failure } from '../../failure.ts';
import { askPerson, rejected } from '../../gate.ts';
import type { Task, Work } from '../../task.ts';
import type { Value } from '../../value.ts';
import { afterWork, beforeWork } from '../../workspace/checkpoints.ts';
import type { GraphControl } from '../control.ts';
import { describeProcess } from './process.ts';

const UNTIL_BASH_TIMEOUT_MS = 10 * 60 * 1000;

/** An iteration's output, without the tags of its signal in the dialects that drop them. */
export function* outputOfIteration(task: Task, { stripsSignal, signal }: Until, value: Value): Work<Value> {
  return stripsSignal && !value.json ? yield* task.read({ kind: 'unsignalled', value, signal }) : value;
}

/** Whether the iteration that gave `latest` is the last, and if not, what the test printed. */
export function* runUntilBash(
  task: Task,
  node: GraphNode & { until?: Until },
  latest: Value,
  graph: GraphControl,
): Work<{ finished: boolean; error?: string }> {
  if (!node.until?.bash) return { finished: false };
  yield* beforeWork(task);
  task.untested = latest;
  const request = describeProcess(task, node, node.until.bash, graph);
  task.untested = undefined;
  const timeoutMs = node.timeoutMs ?? UNTIL_BASH_TIMEOUT_MS;
  const { exitCode, problem, printed } = yield* task.perform<'process'>({ ...request, until: true, timeoutMs });
  yield* afterWork(task);
  // 126 and 127 mean that the test itself could not run, so more iterations would not help.
  if (problem && (exitCode === null || exitCode === 126 || exitCode === 127)) {
    throw new Failure(`Its until_bash could not decide. ${problem.message}`, problem.class);
  }
  return { finished: !problem, error: printed || undefined };
}

/** How the node ends after its latest iteration, or nothing if there is to be another. */
export function* afterIteration(task: Task, until: Until, graph: GraphControl): Work<NodeEnding | undefined> {
  const { iteration } = task.state;
  if (!iteration) return undefined;
  const { number, output, finished } = iteration;
  const isLast = number >= until.maxIterations;
  // A question that an earlier release has put is still answered.
  const asksAtEnd = !until.finishesUnasked || task.state.open || task.state.answer;
  if (until.gateMessage && (finished ? asksAtEnd : !isLast)) {
    yield* graph.awaitAncestors(task);
    const terms = { message: until.gateMessage, onApprove: finished ? 'finish' : 'repeat' } as const;
    const answer = task.state.answer ?? (yield* askPerson(task, terms));
    if (!answer.approved) return yield* rejected(task, answer.text);
    if (finished && !answer.text) return { status: 'succeeded', output };
  } else if (finished) {
    return { status: 'succeeded', output };
  }
  if (!isLast) return undefined;
  const message = `It did not finish in its max_iterations of ${until.maxIterations}.`;
  const { failedCheck } = task.state;
  const why = failedCheck ? ` The output of its until_bash ended with:\n${userData(failedCheck)}` : '';
  throw new Failure(message + why, 'fatal', { output, exhausted: true });
}
