import type { Template } from '../expression/types.ts';
import { brief } from './approval/briefing.ts';
import { boundTo } from './binding.ts';
import type { GateAnswer } from './effects.ts';
import type { Briefing, NodeEnding } from './events.ts';
import type { Task, Work } from './task.ts';
import type { Value } from './value.ts';
import { nobodyAnswered, runOut } from './waits/ask.ts';
import { outcomeOrTime } from './waits/wait.ts';
import { beforeGate } from './workspace/checkpoints.ts';

export const APPROVED: Value = { text: 'approved' };

/** What a gate asks, and what each answer will do. A rejection cancels the run unless this says otherwise. */
export interface GateTerms extends Partial<Pick<Briefing, 'reworksLeft' | 'onApprove' | 'schema'>> {
  message: Template;
  viaPerson?: boolean;
  answerWithinMs?: number;
}

/** Waits for a person. The question lives in the journal, so no process has to stay for the answer. */
export function* askPerson(task: Task, terms: GateTerms): Work<GateAnswer> {
  const { ticket } = task;
  if (!task.state.open) {
    const { viaPerson = false, reworksLeft = 0, onApprove, schema } = terms;
    const warning = yield* beforeGate(task);
    const message = yield* task.text(warning ? [...terms.message, `\n\n${warning}`] : terms.message);
    const briefing = yield* brief(task);
    task.checkStop();
    const onReject = reworksLeft === 0 ? 'cancel' : 'rework';
    const until = terms.answerWithinMs && task.machine.engine.now + terms.answerWithinMs;
    task.record({
      type: 'gate.opened',
      ticket,
      message,
      viaPerson,
      until,
      onReject,
      reworksLeft,
      onApprove,
      schema,
      ...briefing,
    });
  }
  task.machine.releaseSlot(task);
  const answer = yield* outcomeOrTime<'gate'>(task);
  if (!answer) {
    runOut(task);
    throw nobodyAnswered(terms.answerWithinMs);
  }
  task.record({
    type: 'gate.answered',
    ticket,
    approved: answer.approved,
    text: answer.text,
    via: answer.via,
    by: answer.by,
  });
  return answer;
}

/** A person's no cancels the whole run, whatever level asked. */
export function* rejected(task: Task, text: Value | undefined): Work<NodeEnding> {
  const said = text && (yield* task.read({ kind: 'message', text: boundTo({ value: text }, task.node) }));
  const error = `"${task.node}" was rejected${said ? `: ${said}` : '.'}`;
  task.machine.stop({ status: 'cancelled', error, cancelsRoot: true });
  return { status: 'cancelled', reason: error };
}
