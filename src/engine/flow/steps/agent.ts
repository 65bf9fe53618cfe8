import type { DecisionStep, Flow, InstructionStep, ReviewStep } from '../../../workflow/model.ts';
import type { AgentExpectation, Result, TurnRequest } from '../../effects.ts';
import type { Conversation, NodeEnding, Review } from '../../events.ts';
import { rejectionToQuote } from '../../rejection.ts';
import type { Task, Work } from '../../task.ts';
import { takeTurn } from '../../turn.ts';
import { EMPTY, type Value } from '../../value.ts';
import { along, failed, labelled, succeeded } from '../route.ts';

type AgentStep = InstructionStep | DecisionStep | ReviewStep;

function conversationFor({ machine: { state } }: Task, { continues, isolation }: AgentStep): Conversation | undefined {
  if (continues === 'latest') return state.flow.lastConversation;
  if (continues) return continues.map((id) => state.nodes.get(id)?.conversation).find(Boolean);
  return isolation === 'inline' ? state.flow.inlineConversation : undefined;
}

function* ask(task: Task, step: AgentStep, expects: AgentExpectation, reviewed?: Value): Work<Result> {
  // biome-ignore lint/correctness/useYield: a graph's turn may read a file first, and both go through takeTurn.
  function* describe(): Work<TurnRequest> {
    const { name, type: kind, isolation, instructionFiles, limits, timeoutMs } = step;
    const about = { from: task.machine.provenance, name, kind, isolation, instructionFiles, limits, timeoutMs };
    return {
      type: 'turn',
      ...about,
      prompt: task.bind(step.prompt),
      reviewed,
      rejection: rejectionToQuote(task, step.prompt),
      expects,
      conversation: conversationFor(task, step),
    };
  }
  return yield* takeTurn(task, describe, step.isolation === 'inline' && !step.continues);
}

export function* instruction(task: Task, step: InstructionStep, flow: Flow): Work<NodeEnding> {
  const { output, summary, failed: error } = yield* ask(task, step, { kind: 'instruction', schema: step.outputSchema });
  return error ? failed(flow, step, error, { output, summary }) : succeeded(step, { output, summary });
}

export function* decision(task: Task, step: DecisionStep, flow: Flow): Work<NodeEnding> {
  const { branches, allowSummaryFallback, outputSchema: schema } = step;
  const result = yield* ask(task, step, { kind: 'decision', schema, branches, allowSummaryFallback });
  const { output, summary } = result;
  if (result.failed) return failed(flow, step, result.failed, { output, summary });
  const transition = step.transitions.find(({ id }) => id === result.transitionId);
  if (transition) return succeeded(step, { output, summary, next: along(transition) });
  const labels = branches.map(({ label }) => label).join(', ');
  return {
    status: 'failed',
    output,
    summary,
    error: `The result named none of its branches (${labels}), and it has no default.`,
  };
}

export function* review(task: Task, step: ReviewStep, flow: Flow): Work<NodeEnding> {
  const reviewed = task.machine.state.nodes.get(step.reviews)?.output;
  const result = yield* ask(task, step, { kind: 'review', schema: step.outputSchema }, reviewed ?? EMPTY);
  const { output = EMPTY, summary, verdict = 'revise' } = result;
  if (result.failed) return failed(flow, step, result.failed, { output, summary });

  const iterations = task.state.reviews + 1;
  const facts: Review = {
    verdict,
    iterations,
    forcedApproval: verdict === 'revise' && iterations >= step.maxIterations,
  };
  const reviewValue = yield* task.read({ kind: 'review', output, review: facts });
  if (facts.forcedApproval) {
    task.record({
      type: 'node.notice',
      message: `The review still asked for changes after ${iterations} runs, so approval was forced.`,
    });
  }
  const passes = verdict === 'approved' || facts.forcedApproval;
  const next = along(labelled(step, passes ? 'APPROVED' : 'REVISE'));
  return succeeded(step, { output: passes ? reviewed : output, summary, review: facts, reviewValue, next });
}
