import type { ApprovalNode } from '../../../workflow/model.ts';
import { outputChanged } from '../../approval/changes.ts';
import { readsRejection, templatesOf } from '../../approval/units.ts';
import type { NodeEnding } from '../../events.ts';
import { APPROVED, askPerson, rejected } from '../../gate.ts';
import type { Task, Work } from '../../task.ts';
import { takeTurn } from '../../turn.ts';
import type { GraphControl, GraphEnding } from '../control.ts';
import type { Topology } from '../topology.ts';
import { describeTurn } from './prompt.ts';

/** An approval given earlier still holds if no ancestor's output has changed since. */
export function standingApproval(task: Task, graph: GraphControl): NodeEnding | undefined {
  const { why, approval, answer } = task.state;
  if (why !== 'recheck' || !approval) return undefined;
  const changed = [...graph.topology.before(task.node)].filter((id) => graph.stateOf(id).changedAt > approval.openedAt);
  if (changed.length === 0)
    return { status: 'succeeded', output: answer?.text ?? APPROVED, reason: 'What it approved has not changed.' };
  task.record({ type: 'gate.outdated', changed: changed.map(outputChanged) });
  return undefined;
}

/** The reason must reach the rework, so it is added to each repeated prompt unless one of them reads it. */
export function quotesRejection(topology: Topology, rework: string[]): true | undefined {
  const repeated = [...topology.within(rework)].map((id) => topology.node(id));
  return repeated.some((node) => node.kind !== 'approval' && templatesOf(node).some(readsRejection)) ? undefined : true;
}

export function* approval(task: Task, node: ApprovalNode, { topology }: GraphControl): Work<GraphEnding> {
  const { state } = task;
  const { onReject } = node;
  for (;;) {
    if (state.reworkDue && onReject && 'prompt' in onReject) {
      const turn = { prompt: { text: onReject.prompt }, agent: onReject.agent, expects: { kind: 'text' } } as const;
      // A rework that continues a node's conversation also remembers the reworks before it.
      const conversation = onReject.agent.continues && state.conversation;
      yield* takeTurn(task, () => describeTurn(task, node, { ...turn, conversation }));
    }
    const reworksLeft = Math.max(0, (onReject?.maxAttempts ?? 0) - 1 - state.rejections);
    const { approved, text } = yield* askPerson(task, {
      message: node.message,
      viaPerson: node.viaPerson,
      answerWithinMs: node.answerWithinMs,
      reworksLeft,
      schema: node.outputSchema,
    });
    if (approved) return { status: 'succeeded', output: text ?? APPROVED };
    if (!onReject || state.rejections >= onReject.maxAttempts) return yield* rejected(task, text);
    if ('rerun' in onReject) {
      const rework = topology.between(onReject.rerun, node.id);
      return { status: 'cancelled', reason: `It was rejected, so "${onReject.rerun}" runs again.`, rework };
    }
  }
}

/** A converge gate that used all its rounds asks whether to go on regardless. */
export function* overrule(task: Task): Work<NodeEnding> {
  const question = `"${task.node}" did not succeed in ${task.machine.state.convergeRound} rounds. Go on anyway?`;
  const { approved, text } = yield* askPerson(task, { message: [question] });
  return approved ? { status: 'succeeded', output: text ?? APPROVED } : yield* rejected(task, text);
}
