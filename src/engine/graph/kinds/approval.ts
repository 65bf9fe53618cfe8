import type { ApprovalNode } from '../../../workflow/model.ts';
import type { NodeEnding } from '../../events.ts';
import { APPROVED, askPerson, rejected } from '../../gate.ts';
import type { Task, Work } from '../../task.ts';
import { takeTurn } from '../../turn.ts';
import type { GraphControl, GraphEnding } from '../control.ts';
import { describeTurn } from './prompt.ts';

/** An approval given earlier still holds if no ancestor's output has changed since. */
export function standingApproval(task: Task, graph: GraphControl): NodeEnding | undefined {
  const { why, approvedAt, answer } = task.state;
  if (why !== 'recheck' || approvedAt === undefined) return undefined;
  const ancestors = graph.topology.above(graph.topology.parentsOf(task.node));
  if ([...ancestors].some((id) => graph.stateOf(id).changedAt > approvedAt)) return undefined;
  return { status: 'succeeded', output: answer?.text ?? APPROVED, reason: 'What it approved has not changed.' };
}

export function* approval(task: Task, node: ApprovalNode, { topology }: GraphControl): Work<GraphEnding> {
  const { state } = task;
  const { onReject } = node;
  for (;;) {
    if (state.reworkDue && onReject && 'prompt' in onReject) {
      const turn = { prompt: { text: onReject.prompt }, agent: onReject.agent, expects: { kind: 'text' } } as const;
      yield* takeTurn(task, () => describeTurn(task, node, turn));
    }
    const { approved, text } = yield* askPerson(task, node.message, node.viaPerson);
    if (approved) return { status: 'succeeded', output: text ?? APPROVED };
    if (!onReject || state.rejections >= onReject.maxAttempts) return yield* rejected(task, text);
    if ('rerun' in onReject) {
      const above = topology.above([node.id]);
      const rework = [...topology.below([onReject.rerun])].filter((id) => above.has(id));
      return { status: 'cancelled', reason: `It was rejected, so "${onReject.rerun}" runs again.`, rework };
    }
  }
}

/** A converge gate that used all its rounds asks whether to go on regardless. */
export function* overrule(task: Task): Work<NodeEnding> {
  const question = `"${task.node}" did not succeed in ${task.machine.state.convergeRound} rounds. Go on anyway?`;
  const { approved, text } = yield* askPerson(task, [question], false);
  return approved ? { status: 'succeeded', output: text ?? APPROVED } : yield* rejected(task, text);
}
