import { doesWork } from '../workflow/traits.ts';
import type { ChildEnding, Choices, Event, FlowChange, NodeEvent, RunEvent } from './events.ts';
import { allBegun, allowRepeat, isRepetition, keepItems, markBegun } from './irreversible.ts';
import { applyToMemory } from './memory/apply.ts';
import { applyToDetour, endDetour } from './outages/apply.ts';
import { addressOf, enclosingScopes } from './scope.ts';
import {
  type Approval,
  type FlowState,
  joinApprovals,
  type NodeState,
  nodeState,
  type RunState,
  type ScopeState,
} from './state.ts';
import { sameValue } from './value.ts';
import { isByPerson } from './via.ts';
import { applyToWait, closeWait, receive } from './waits/apply.ts';
import { applyToSetup, applyToWorkspace, forked, isWorkspaceFact } from './workspace/apply.ts';
import { SETUP_NODE, type WorkspaceFact } from './workspace/types.ts';

type Fact<Type extends Event['type']> = Extract<Event, { type: Type }>;

/** Applies one event. It needs no workflow, so a journal reads the same in any release. */
export function apply(run: RunState, event: Event): void {
  if (event.type === 'run.started') run.scopes.set(event.scope, begin(event));
  const state = run.scopes.get(event.scope);
  if (!state) return;
  state.clock++;
  applyToMemory(state, event);
  if (isWorkspaceFact(event)) applyToWorkspace(run, state, event);
  else if ('node' in event && event.node === SETUP_NODE) applyToSetup(state, event);
  else if ('node' in event) applyToNode(run, state, event);
  else applyToRun(run, state, event);
}

function begin(event: Fact<'run.started'>): ScopeState {
  return {
    scope: event.scope,
    shape: event.shape,
    call: event.call,
    inputs: event.inputs,
    arguments: event.arguments,
    clock: 0,
    resumedAt: 0,
    inputsChangedAt: 0,
    hash: event.hash,
    workspace: {},
    fromParent: event.fromParent,
    digests: new Map(event.outline.map((node) => [node.id, node.digest])),
    choices: event.consent ?? { rerun: [], assumeDone: [] },
    nodes: new Map(),
    convergeRound: 1,
    flow: {
      entered: false,
      steps: 0,
      jumpedAt: 0,
      taskSetAt: 0,
      variablesSetAt: new Map(),
      variables: new Map(),
      lists: new Map(),
    },
    spent: { turns: 0, costUsd: 0 },
  };
}

function applyToRun(run: RunState, state: ScopeState, event: Exclude<RunEvent, WorkspaceFact>): void {
  switch (event.type) {
    case 'run.resumed':
      resumed(state, event);
      return;
    case 'run.started':
      markBegun(state, event.fromParent?.begun ?? []);
      keepItems(state, event.fromParent?.items ?? {});
      return;
    case 'run.forked':
      forked(run);
      return;
    case 'run.paused':
    case 'run.continued':
      run.paused = event.type === 'run.paused';
      return;
    case 'run.stopping':
    case 'run.ended': {
      const { status, output, result, error, cancelsRoot, interruption } = event;
      state[event.type === 'run.ended' ? 'ending' : 'stopping'] = {
        status,
        output,
        result,
        error,
        cancelsRoot,
        interruption,
      };
      run.paused = false;
      return;
    }
    case 'signal.received':
      receive(run, event);
      return;
    case 'run.notice':
      return;
  }
}

function resumed(state: ScopeState, event: Fact<'run.resumed'>): void {
  const { consent: choices, defaults, from, fromParent, hash } = event;
  const named = new Set([...choices.rerun, ...choices.assumeDone]);
  // A choice is for this resume alone. If the run stops before it is used, the person must be asked again.
  if (named.size > 0)
    markBegun(
      state,
      allBegun(state).filter((address) => named.has(address)),
    );
  if (defaults) Object.assign(state, { inputs: { ...state.inputs, ...defaults }, inputsChangedAt: state.clock });
  if (state.shape === 'flow' && from) {
    Object.assign(state.flow, { at: from, entered: false, returnTo: undefined, jumpedAt: state.clock });
    nodeState(state, from).children = undefined;
    for (const node of state.nodes.values()) node.unfinished = node.waitingSince = undefined;
  }
  for (const { id, digest } of event.outline) {
    // The first release kept no digest of a flow's step, so there only the whole file can tell.
    const isSame = state.digests.has(id) && (state.digests.get(id) ?? (hash === state.hash && digest)) === digest;
    if (!isSame) nodeState(state, id).editedAt = state.clock;
    state.digests.set(id, digest);
  }
  Object.assign(state, { ending: undefined, stopping: undefined, choices, fromParent, hash, resumedAt: state.clock });
}

function spend(run: RunState, scope: string, turns: number, costUsd: number): void {
  for (const level of enclosingScopes(scope)) {
    const spent = run.scopes.get(level)?.spent;
    if (!spent) continue;
    spent.turns += turns;
    spent.costUsd += costUsd;
  }
}

/** A `--rerun` or `--assume-done` is for one start, so it is used up. */
function useChoices(state: ScopeState, isUsed: (address: string) => boolean): void {
  const { rerun, assumeDone }: Choices = state.choices;
  if (rerun.length + assumeDone.length === 0) return;
  state.choices = { rerun: rerun.filter((a) => !isUsed(a)), assumeDone: assumeDone.filter((a) => !isUsed(a)) };
}

function applyToNode(run: RunState, state: ScopeState, event: Exclude<NodeEvent, WorkspaceFact>): void {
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
    case 'child.started': {
      const { index, child, digest, item, visit, attempt } = event;
      node.children ??= new Map();
      const known = node.children.get(index);
      const startedAt = known?.scope === child ? known.startedAt : state.clock;
      node.children.set(index, { scope: child, digest, item, visit, attempt, startedAt, resumedAt: state.clock });
      node.childCount = event.of;
      useChoices(state, (address) => address.startsWith(addressOf(child, '')));
      return;
    }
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

/** A node whose children have gates has the approvals that were given in them. */
function adoptApprovals(node: NodeState): void {
  const children = [...(node.children?.values() ?? [])];
  const approvals = children.flatMap(({ ending, startedAt, resumedAt }): Approval[] => {
    if (!ending?.approval) return [];
    const { byPerson, files, sinceResume } = ending.approval;
    return [{ byPerson, files, openedAt: sinceResume ? resumedAt : startedAt }];
  });
  const isAnswered = children.every(({ ending }) => ending?.unanswered === false);
  node.childrenAnswered = isAnswered && children.length >= (node.childCount ?? 1);
  node.approval = joinApprovals(approvals);
  if (node.status === 'succeeded') node.changed = undefined;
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
  if (event.change) change(state, event.change);
  if (event.next) {
    Object.assign(flow, { at: event.next.to, entered: false, returnTo: undefined });
    node.children = node.unfinished = undefined;
    allowRepeat(state, event.node, node);
  }
}

function change({ flow, clock }: ScopeState, what: FlowChange): void {
  if (what.kind === 'variable') {
    if (!sameValue(flow.variables.get(what.name), what.value)) flow.variablesSetAt.set(what.name, clock);
    flow.variables.set(what.name, what.value);
  } else if (what.kind === 'list') {
    flow.lists.set(what.name, { items: what.items, count: what.count, done: 0, completed: new Map() });
    flow.latestList = what.name;
  } else {
    const list = flow.lists.get(what.name);
    if (!list) return;
    list.done = what.done;
    if (list.done === list.count) list.completed.clear();
    flow.taskSetAt = clock;
    flow.task = what.current && { list: what.name, items: list.items, index: what.done };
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

/** The first release did not say what a child had had approved, but the child's own state can. */
function approvalIn(child: ScopeState | undefined): ChildEnding['approval'] {
  const joined = joinApprovals([...(child?.nodes.values() ?? [])].flatMap(({ approval }) => approval ?? []));
  return joined && { byPerson: joined.byPerson, sinceResume: false };
}

function childEnded(run: RunState, state: ScopeState, node: NodeState, event: Fact<'child.ended'>): void {
  const { index, status, output, result, error, cancelsRoot, irreversible, unfinished, unanswered, aside } = event;
  const child = node.children?.get(index);
  const approval = unanswered === undefined ? approvalIn(run.scopes.get(event.child)) : event.approval;
  if (child)
    child.ending = {
      status,
      output,
      result,
      error,
      cancelsRoot,
      irreversible,
      unfinished,
      approval,
      unanswered,
      aside,
    };
  if (irreversible.length > 0) {
    node.beganBelow ??= new Map();
    node.beganBelow.set(index, irreversible);
    keepItems(state, { ...event.items, ...(child?.item && { [addressOf(event.child, '')]: child.item }) });
  }
  if (status !== 'succeeded') return;
  run.scopes.delete(event.child);
  if (event.list === undefined) return;
  const list = state.flow.lists.get(event.list);
  list?.completed.set(event.position ?? index, result ?? output);
  if (list && aside) list.asides = (list.asides ?? new Map()).set(event.position ?? index, aside);
}
