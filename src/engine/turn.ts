import type { AgentLimits, OnQuota } from '../workflow/model.ts';
import { overCost } from './budget.ts';
import type { Outcome, Request, Result, TurnRequest } from './effects.ts';
import { Failure } from './failure.ts';
import { afterProblem } from './outages/decide.ts';
import type { Task, Work } from './task.ts';
import { delayUntil, outcomeOrTime } from './waits/wait.ts';
import { beforeWork } from './workspace/checkpoints.ts';

const MAX_REASKS = 2;

/** Performs an effect that may be handed to a host agent, or goes on waiting for one that was. */
export function* performOrHandOver<Type extends 'turn' | 'shell'>(
  task: Task,
  prepare: () => Work<Request>,
): Work<Extract<Outcome, { type: Type }>> {
  if (!task.state.open) {
    yield* beforeWork(task);
    const outcome: Outcome = yield* task.perform<Outcome['type']>(yield* prepare());
    if (outcome.type !== 'handed-over') return outcome as Extract<Outcome, { type: Type }>;
    task.record({ type: 'step.offered', ticket: task.ticket, offer: outcome.step });
  }
  // A step has no time limit, so its ticket ends only with a result.
  return (yield* outcomeOrTime<Type>(task)) as Extract<Outcome, { type: Type }>;
}

/** Fills in a `model` or a `provider` that is written with markers. One that comes out empty is as if it were not given. */
function* withChosenAgent(task: Task, request: TurnRequest): Work<TurnRequest> {
  const { markers, ...limits }: AgentLimits = request.limits;
  if (!markers) return request;
  const chosen = { ...request, limits, from: { ...request.from } };
  for (const { key, isDefault, template } of markers) {
    chosen[isDefault ? 'from' : 'limits'][key] = (yield* task.message(template)).trim() || undefined;
  }
  return chosen;
}

function* launch(task: Task, describe: () => Work<TurnRequest>): Work<TurnRequest> {
  const { reasks, conversation, unfinished, detour } = task.state;
  if (!reasks) yield* task.slot();
  const request = yield* withChosenAgent(task, yield* describe());
  if (detour) request.candidate = detour.candidate;
  const again = (detour && !reasks && detour.refusals.length + detour.waits > 0) || undefined;
  task.checkStop();
  const spent = task.machine.engine.enforceBudget(task.machine.state.scope, !again);
  if (spent) throw new Failure(spent, 'fatal');
  const over = overCost(task.state.costUsd, request.limits.maxCostUsd);
  if (over) throw new Failure(`Its turns have ${over}. Raise it in the file, then resume.`, 'fatal');
  task.record({ type: 'turn.started', again });
  if (!reasks) return unfinished ? { ...request, unfinished } : request;
  const expects = request.expects.kind === 'text' ? { ...request.expects, signal: undefined } : request.expects;
  return {
    ...request,
    expects,
    conversation,
    reask: { problem: reasks.problem, reply: reasks.reply, isLast: reasks.count >= MAX_REASKS },
  };
}

/**
 * One agent turn, asked again while its reply is not acceptable, and gone on with after an outage. `describe` is not
 * called for a turn that is open.
 */
export function* takeTurn(task: Task, describe: () => Work<TurnRequest>, inline?: boolean): Work<Result> {
  let onQuota: OnQuota | undefined;
  function* prepare(): Work<TurnRequest> {
    const request = yield* launch(task, describe);
    onQuota = request.limits.onQuota;
    return request;
  }
  for (;;) {
    const wasReasked = task.state.reasks !== undefined;
    const outcome = yield* performOrHandOver<'turn'>(task, prepare);
    const { provider, model, usage, conversation, agentSession, outage, answer, reply, problem, mismatch, result } =
      outcome;
    const facts = { provider, model, usage, conversation, agentSession, outage, answer, reply, mismatch };
    const sequel = problem && afterProblem(task, outcome, problem, onQuota);
    const detour = { candidate: outcome.candidate || undefined, next: sequel?.next, usedTools: outcome.usedTools };
    task.record({ type: 'turn.ended', ...facts, ...detour, inline: inline || undefined, error: problem?.message });
    if (usage.costUsd) task.machine.engine.enforceBudget(task.machine.state.scope, false);
    if (sequel) {
      if (!sequel.next) throw new Failure(sequel.problem.message, sequel.problem.class);
      if (sequel.next.at !== undefined) yield* delayUntil(task, sequel.next.at, 'quota');
      continue;
    }
    // A loop checks only the reply that gave its signal, so the one that mends it need not give it again.
    if (result) return wasReasked ? { ...result, signalled: true } : result;
    if ((task.state.reasks?.count ?? 0) > MAX_REASKS) {
      throw new Failure(`The reply was still not acceptable after ${MAX_REASKS + 1} tries. ${mismatch}`);
    }
  }
}
