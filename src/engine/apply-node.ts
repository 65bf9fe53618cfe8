// How the events of a node change the state.
import { doesWork } from '../workflow/traits.ts';
import { adoptApprovals, childEnded, childStarted } from './apply-child.ts';
import type { Fact, NodeEvent } from './events.ts';
import { applyFlowChange } from './flow/apply.ts';
import { allowRepeat, isRepetition, useChoices } from './irreversible.ts';
import { applyToDetour, endDetour } from './outages/apply.ts';
import { addressOf, enclosingScopes } from './scope.ts';
import { type FlowState, type NodeState, nodeState, type RunState, type ScopeState } from './state.ts';
import { sameValue } from './value.ts';
import { isByPerson } from './via.ts';
import { applyToWait, closeWait } from './waits/apply.ts';
import type { WorkspaceFact } from './workspace/types.ts';

function spend(run: RunState, scope: string, turns: number, costUsd: number): void {
  for (const level of enclosingScopes(scope)) {
    const spent = run.scopes.get(level)?.spent;
    if (!spent) continue;
    spent.turns += turns;
    spent.costUsd += costUsd;
  }
}

export function applyToNode(run: RunState, state: ScopeState, event: Exclude<NodeEvent, WorkspaceFact>): void {
  const node = nodeState(state, event.node);
  switch (event.type) {
    case 'node.started':
      Object.assign(node, { status: 'running', visit: event.visit, attempt: event.attempt, reasks: undefined });
      Object.assign(node, { startedAt: event.at, retryDue: undefined });
      if (event.irreversible) node.began = true;
      state.workspace.isPrepared = true;
      if (state.shape === 'flow' && event.attempt === 1) {
        Object.assign(state.flow, { at: event.node, entered: true, steps: state.flow.steps + 1 });
        Object.assign(node, { retries: 0, answer: undefined, approval: undefined, costUsd: undefined });
      }
      return;
    case 'node.retrying':
      node.retries++;
      node.retryDue = true;
      return;
    case 'node.ended':
      endDetour(node);
      ended(state, node, event);
      return;
    case 'node.reset':
      endDetour(node);
      reset(state, node, event);
      return;
    case 'turn.started':
      if (!event.inherited && !event.again) spend(run, event.scope, 1, 0);
      return;
    case 'turn.ended':
      spend(run, event.scope, 0, event.usage.costUsd ?? 0);
      if (event.answer !== undefined) run.answersUsed.set(event.answer, (run.answersUsed.get(event.answer) ?? 0) + 1);
      closeWait(run, node, event.at);
      turnEnded(state.flow, node, event);
      applyToDetour(node, event);
      return;
    case 'step.offered':
      node.open = { ticket: event.ticket, kind: 'step' };
      return;
    case 'gate.opened':
      node.open = { ticket: event.ticket, kind: 'gate', until: event.until };
      if (event.ask) return;
      node.question = { openedAt: state.clock, files: event.files };
      node.reworkDue = node.approval = undefined;
      if (state.flow.rejectedBy === event.node) state.flow.rejectedBy = undefined;
      return;
    case 'gate.answered':
      closeWait(run, node, event.at);
      answered(state, node, event);
      return;
    case 'ask.answered':
      closeWait(run, node, event.at);
      node.asked++;
      return;
    case 'wait.opened':
    case 'wait.ended':
      applyToWait(run, node, event);
      return;
    case 'gate.outdated':
      node.changed = event.changed;
      if (event.returnTo !== undefined)
        Object.assign(state.flow, { at: event.node, entered: false, returnTo: event.returnTo });
      return;
    case 'loop.iterated':
      node.iteration = { number: event.iteration, output: event.output, finished: event.finished };
      node.failedCheck = event.error;
      Object.assign(node, { tested: true, answer: undefined, approval: undefined, retries: 0 });
      return;
    case 'loop.repeated':
      Object.assign(node, { round: event.round, tested: undefined });
      return;
    case 'child.started':
      childStarted(state, node, event);
      return;
    case 'child.ended':
      childEnded(run, state, node, event);
      return;
    case 'turn.prompted':
    case 'node.output':
    case 'tool.called':
    case 'tool.ended':
    case 'tool.denied':
    case 'memory.recalled':
    case 'memory.drafted':
    case 'host.refused':
    case 'node.notice':
      return;
  }
}

function answered(state: ScopeState, node: NodeState, { node: id, approved, text, via }: Fact<'gate.answered'>): void {
  Object.assign(node, { changed: undefined, asked: node.asked + 1, answer: { approved, text } });
  if (approved) {
    node.rejections = 0;
    // Going on past rounds that did not converge approves no work.
    if (node.question && node.why !== 'exhausted') node.approval = { ...node.question, byPerson: isByPerson(via) };
    return;
  }
  Object.assign(node, { rejections: node.rejections + 1, rejection: text, reworkDue: true });
  if (state.shape === 'flow') state.flow.rejectedBy = id;
}

function ended(state: ScopeState, node: NodeState, event: Fact<'node.ended'>): void {
  const { status, visit, output, summary, error, afterFailure, exhausted } = event;
  Object.assign(node, { status, visit, error, afterFailure, exhausted, open: undefined, retryDue: undefined });
  node.endedAt = state.clock;
  if (node.editedAt) node.editedAtEnd = node.editedAt;
  if (node.children) adoptApprovals(node);
  if (status === 'failed') state.hasFailures = true;
  const unfinished = status === 'failed' || status === 'cancelled';
  node.cut = (unfinished && state.stopping && !state.stopping.cancelsRoot) || undefined;
  if (!node.cut) node.waitingSince = undefined;
  // A step in a cycle may read its own last result, so a visit that gave none and will be made again leaves it.
  if (state.shape === 'flow' && unfinished && !event.next && !output && !summary) return;
  const isSame =
    state.shape === 'flow'
      ? sameValue(output, node.output) && sameValue(summary, node.summary)
      : sameValue(status === 'succeeded' ? output : undefined, node.previous);
  if (!isSame) node.changedAt = state.clock;
  Object.assign(node, { output, summary });
  if (status === 'succeeded') useChoices(state, (address) => address === addressOf(state.scope, event.node));
  if (state.shape === 'graph') return;

  const { flow } = state;
  node.review = event.reviewValue;
  if (event.review) node.reviews = event.next?.label === 'APPROVED' ? 0 : event.review.iterations;
  if (output && doesWork(event.kind)) flow.lastOutput = output;
  if (event.change) applyFlowChange(state, event.change);
  if (event.next) {
    Object.assign(flow, { at: event.next.to, entered: false, returnTo: undefined });
    node.children = node.unfinished = undefined;
    allowRepeat(state, event.node, node);
  }
}

function reset(state: ScopeState, node: NodeState, event: Fact<'node.reset'>): void {
  const { why, visit, keep } = event;
  if (event.group !== undefined) {
    node.lastRounds ??= new Map();
    node.lastRounds.set(event.group, node.status === 'succeeded' ? node.output : undefined);
  }
  if (node.status === 'succeeded') node.previous = node.output;
  else if (why === 'round') node.previous = undefined;
  // A gate that was cut short goes on with the rework that it owed, and with the rejections that it has had.
  const goesOn = why === 'rework' || (keep && node.cut);
  Object.assign(node, { status: 'pending', visit, attempt: 0, retries: 0, why, output: undefined, error: undefined });
  node.open = node.reasks = node.afterFailure = node.exhausted = node.tested = node.cut = undefined;
  if (!goesOn) node.reworkDue = undefined;
  if (!goesOn && why !== 'stale' && why !== 'recheck') node.rejections = 0;
  if (why === 'rework') Object.assign(node, { rejection: event.rejection, quotesRejection: event.quoted });
  if (event.round) state.convergeRound = event.round;
  if (isRepetition(why)) allowRepeat(state, event.node, node);
  const keepsAnswer = node.answer?.approved && (why === 'recheck' || (keep && why !== 'stale'));
  if (!keepsAnswer) node.answer = node.approval = undefined;
  if (keep) return;
  node.waitingSince = node.servedBy = undefined;
  // A resume gives a loop its iterations again, and the work is still as its check found it.
  if (why !== 'resume') node.failedCheck = undefined;
  node.children = node.iteration = node.conversation = node.unfinished = node.costUsd = undefined;
  node.round = 1;
}

function turnEnded(flow: FlowState, node: NodeState, event: Fact<'turn.ended'>): void {
  const { mismatch, reply, conversation, error, usage } = event;
  if (usage.costUsd) node.costUsd = (node.costUsd ?? 0) + usage.costUsd;
  node.reasks = mismatch ? { count: (node.reasks?.count ?? 0) + 1, problem: mismatch, reply } : undefined;
  if (!mismatch) node.asked++;
  node.servedBy = { provider: event.provider, model: event.model };
  node.unfinished = error ? conversation : undefined;
  if (error) return;
  if (!mismatch) node.reworkDue = undefined;
  node.conversation = flow.lastConversation = conversation;
  if (event.inline) flow.inlineConversation = conversation;
}
