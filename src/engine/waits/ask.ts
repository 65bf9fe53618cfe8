// An `ask` node or step. A question is not an approval: nothing here is seen by the approval check.
import type { JsonObject } from '../../expression/types.ts';
import type { Option, Question } from '../../workflow/model.ts';
import { Failure } from '../failure.ts';
import type { Task, Work } from '../task.ts';
import { EMPTY, type Value } from '../value.ts';
import { outcomeOrTime } from './wait.ts';

/** Ends a gate or a question whose time has run out. */
export function runOut(task: Task): void {
  task.record({ type: 'wait.ended', ticket: task.ticket, by: 'time' });
}

export function nobodyAnswered(ms: number | undefined): Failure {
  return new Failure(`It timed out: nobody answered within ${ms} ms. Resume the run to ask again.`, 'fatal');
}

function* optionsOf(task: Task, { options, default: fallback }: Question): Work<Option[]> {
  if (!options) return [];
  if ('list' in options) return options.list;
  const listed = yield* task.read({ kind: 'options', source: task.bind(options.from) });
  if (fallback === undefined || listed.some(({ id }) => id === fallback)) return listed;
  throw new Failure(`Its default "${fallback}" is not among its options: ${listed.map(({ id }) => id).join(', ')}.`);
}

/** Gives the node's output, and the options that were chosen. */
export function* askQuestion(task: Task, question: Question): Work<{ output: Value; chosen: string[] }> {
  const { ticket } = task;
  const { multiple = false, answerWithinMs, viaPerson } = question;
  if (!task.state.open) {
    const message = yield* task.text(question.message);
    const options = (yield* optionsOf(task, question)).map(({ id, label }) => ({ id, label }));
    const ask = { options, multiple, default: question.default };
    task.checkStop();
    const until = answerWithinMs && task.machine.engine.now + answerWithinMs;
    task.record({ type: 'gate.opened', ticket, message, viaPerson, until, ask });
  }
  task.machine.releaseSlot(task);
  const answer = yield* outcomeOrTime<'choice' | 'gate'>(task);
  let chosen: string[];
  if (answer) {
    // An earlier release opened Archon's `approval.decisions` as a plain gate.
    chosen = answer.type === 'choice' ? answer.chosen : [answer.approved ? 'approve' : 'reject'];
    task.record({ type: 'ask.answered', ticket, chosen, text: answer.text, via: answer.via, by: answer.by });
  } else {
    runOut(task);
    if (question.default === undefined) throw nobodyAnswered(answerWithinMs);
    chosen = [question.default];
    task.record({ type: 'node.notice', message: `Nobody answered in time, so "${question.default}" was taken.` });
  }
  const fields: JsonObject = !question.options ? {} : multiple ? { decisions: chosen } : { decision: chosen[0] ?? '' };
  const { value } = (!multiple && (yield* optionsOf(task, question)).find(({ id }) => id === chosen[0])) || {};
  const values = { text: answer?.text ?? EMPTY, ...(value && { value: { text: value, json: true as const } }) };
  return { output: yield* task.read({ kind: 'object', fields, values }), chosen };
}
