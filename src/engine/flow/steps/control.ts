import type { Step } from '../../../workflow/model.ts';
import type { NodeEnding } from '../../events.ts';
import { APPROVED, askPerson, rejected } from '../../gate.ts';
import type { Task, Work } from '../../task.ts';
import { EMPTY } from '../../value.ts';
import { along, labelled, succeeded } from '../route.ts';

export type StepOf<Type extends Step['type']> = Extract<Step, { type: Type }>;

export function* end(task: Task, step: StepOf<'end'>): Work<NodeEnding> {
  return { status: 'succeeded', summary: step.summary && (yield* task.text(step.summary)) };
}

export function* stop(task: Task, step: StepOf<'stop'>): Work<NodeEnding> {
  const error = (step.message && (yield* task.message(step.message))) || `The flow stopped at "${step.name}".`;
  task.machine.stop({ status: 'cancelled', error, cancelsRoot: true });
  return { status: 'cancelled', reason: error };
}

export function* gate(task: Task, step: StepOf<'gate'>): Work<NodeEnding> {
  const back = labelled(step, 'REJECTED');
  const { message, viaPerson, answerWithinMs } = step;
  const terms = { message, viaPerson, answerWithinMs, reworksLeft: back ? null : 0 };
  const { approved, text } = yield* askPerson(task, terms);
  if (approved) return succeeded(step, { output: text ?? APPROVED, summary: text });
  return back
    ? succeeded(step, { output: text ?? EMPTY, summary: text, next: along(back) })
    : yield* rejected(task, text);
}

export function* setVariable(task: Task, step: StepOf<'set_variable'>): Work<NodeEnding> {
  const value = yield* task.read({ kind: 'variable', text: task.bind(step.value) });
  return succeeded(step, { output: value, change: { kind: 'variable', name: step.variable, value } });
}
