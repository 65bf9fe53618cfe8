import type { Choices, Event, FlowChange, NodeEvent, RunEvent } from './events.ts';
import { everBegunIn, isRepetition } from './irreversible.ts';
import { addressOf, enclosingScopes } from './scope.ts';
import { type FlowState, type NodeState, nodeState, type RunState, type ScopeState } from './state.ts';
import { sameValue } from './value.ts';

type Fact<Type extends Event['type']> = Extract<Event, { type: Type }>;

/** Steps whose output is work done, and so can be a child flow's result. */
const WORK_STEPS = new Set(['instruction', 'decision', 'review', 'shell', 'sub_workflow', 'execute_task_list']);

/** Applies one event. It needs no workflow, so a journal reads the same in any release. */
export function apply(run: RunState, event: Event): void {
  if (event.type === 'run.started') run.scopes.set(event.scope, begin(event));
  const state = run.scopes.get(event.scope);
  if (!state) return;
  state.clock++;
  if ('node' in event) applyToNode(run, state, event);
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
    digests: new Map(event.outline.map((node) => [node.id, node.digest])),
    choices: event.consent ?? { rerun: [], assumeDone: [] },
    nodes: new Map(),
    convergeRound: 1,
    flow: { entered: false, steps: 0, variables: new Map(), lists: new Map() },
    spent: { turns: 0, costUsd: 0 },
  };
}

function applyToRun(run: RunState, state: ScopeState, event: RunEvent): void {
  switch (event.type) {
    case 'run.resumed':
      state.ending = state.stopping = undefined;
      state.choices = event.consent;
      state.inputs = { ...state.inputs, ...event.defaults };
      if (state.shape === 'flow' && event.from) {
        Object.assign(state.flow, { at: event.from, entered: false });
        Object.assign(nodeState(state, event.from), { children: undefined, unfinished: undefined });
      }
      for (const { id, digest } of event.outline) {
        if (state.digests.get(id) !== digest) nodeState(state, id).editedAt = state.clock;
        state.digests.set(id, digest);
      }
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
    case 'run.started':
    case 'run.notice':
      return;
  }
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

function applyToNode(run: RunState, state: ScopeState, event: NodeEvent): void {
  const node = nodeState(state, event.node);
  switch (event.type) {
    case 'node.started':
      Object.assign(node, { status: 'running', visit: event.visit, attempt: event.attempt, reasks: undefined });
      if (event.irreversible) node.began = true;
      if (state.shape === 'flow' && event.attempt === 1) {
        Object.assign(state.flow, { at: event.node, entered: true, steps: state.flow.steps + 1 });
        Object.assign(node, { retries: 0, answer: undefined, costUsd: undefined });
      }
      return;
    case 'node.retrying':
      node.retries++;
      return;
    case 'node.ended':
      ended(state, node, event);
      return;
    case 'node.reset':
      reset(state, node, event);
      return;
    case 'turn.started':
      spend(run, event.scope, 1, 0);
      return;
    case 'turn.ended':
      spend(run, event.scope, 0, event.usage.costUsd ?? 0);
      if (event.answer !== undefined) run.answersUsed.set(event.answer, (run.answersUsed.get(event.answer) ?? 0) + 1);
      turnEnded(state.flow, node, event);
      return;
    case 'step.offered':
    case 'gate.opened':
      if (event.type === 'gate.opened') node.reworkDue = undefined;
      node.open = { ticket: event.ticket, kind: event.type === 'gate.opened' ? 'gate' : 'step' };
      return;
    case 'gate.answered':
      node.open = undefined;
      node.asked++;
      node.answer = { approved: event.approved, text: event.text };
      node.approvedAt = event.approved ? state.clock : undefined;
      if (event.approved) node.rejections = 0;
      else Object.assign(node, { rejections: node.rejections + 1, rejection: event.text, reworkDue: true });
      return;
    case 'loop.iterated':
      node.iteration = { number: event.iteration, output: event.output, finished: event.finished };
      Object.assign(node, { tested: true, answer: undefined, retries: 0 });
      return;
    case 'loop.repeated':
      Object.assign(node, { round: event.round, tested: undefined });
      return;
    case 'child.started': {
      node.children ??= new Map();
      const { child, digest, visit, attempt } = event;
      node.children.set(event.index, { scope: child, digest, visit, attempt });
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
    case 'node.notice':
      return;
  }
}

function ended(state: ScopeState, node: NodeState, event: Fact<'node.ended'>): void {
  const { status, visit, output, summary, error, afterFailure, exhausted } = event;
  Object.assign(node, { status, visit, error, afterFailure, exhausted, open: undefined });
  const unfinished = status === 'failed' || status === 'cancelled';
  node.cut = (unfinished && state.stopping && !state.stopping.cancelsRoot) || undefined;
  // A step in a cycle may read its own last result, so a visit that gave none and will be made again leaves it.
  if (state.shape === 'flow' && unfinished && !event.next && !output && !summary) return;
  Object.assign(node, { output, summary });
  if (!sameValue(status === 'succeeded' ? output : undefined, node.previous)) node.changedAt = state.clock;
  if (status === 'succeeded') useChoices(state, (address) => address === addressOf(state.scope, event.node));
  if (state.shape === 'graph') return;

  const { flow } = state;
  node.review = event.reviewValue;
  if (event.review) node.reviews = event.next?.label === 'APPROVED' ? 0 : event.review.iterations;
  if (output && WORK_STEPS.has(event.kind)) flow.lastOutput = output;
  if (event.change) change(flow, event.change);
  if (event.next) {
    Object.assign(flow, { at: event.next.to, entered: false });
    node.children = node.unfinished = undefined;
  }
}

function change(flow: FlowState, what: FlowChange): void {
  if (what.kind === 'variable') {
    flow.variables.set(what.name, what.value);
  } else if (what.kind === 'list') {
    flow.lists.set(what.name, { items: what.items, count: what.count, done: 0, completed: new Map() });
    flow.latestList = what.name;
  } else {
    const list = flow.lists.get(what.name);
    if (!list) return;
    list.done = what.done;
    if (list.done === list.count) list.completed.clear();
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
  if (why !== 'recheck') node.approvedAt = undefined;
  if (!goesOn) node.reworkDue = undefined;
  if (!goesOn && why !== 'stale' && why !== 'recheck') node.rejections = 0;
  if (why === 'rework') node.rejection = event.rejection;
  if (event.round) state.convergeRound = event.round;
  if (isRepetition(why) && (node.began || node.beganBelow)) {
    node.beganEarlier = everBegunIn(state, event.node, node);
    node.began = node.beganBelow = undefined;
  }
  if (!node.answer?.approved || (!keep && why !== 'recheck')) node.answer = undefined;
  if (keep) return;
  node.children = node.iteration = node.conversation = node.unfinished = node.costUsd = undefined;
  node.round = 1;
}

function turnEnded(flow: FlowState, node: NodeState, event: Fact<'turn.ended'>): void {
  const { mismatch, reply, conversation, error, usage } = event;
  if (usage.costUsd) node.costUsd = (node.costUsd ?? 0) + usage.costUsd;
  node.open = undefined;
  node.reasks = mismatch ? { count: (node.reasks?.count ?? 0) + 1, problem: mismatch, reply } : undefined;
  if (!mismatch) node.asked++;
  node.unfinished = error ? conversation : undefined;
  if (error) return;
  if (!mismatch) node.reworkDue = undefined;
  node.conversation = flow.lastConversation = conversation;
  if (event.inline) flow.inlineConversation = conversation;
}

function childEnded(run: RunState, state: ScopeState, node: NodeState, event: Fact<'child.ended'>): void {
  const { index, status, output, result, error, cancelsRoot, irreversible, unfinished } = event;
  const child = node.children?.get(index);
  if (child) child.ending = { status, output, result, error, cancelsRoot, irreversible, unfinished };
  if (irreversible.length > 0) {
    node.beganBelow ??= new Map();
    node.beganBelow.set(index, irreversible);
  }
  if (status !== 'succeeded') return;
  run.scopes.delete(event.child);
  if (event.list !== undefined) state.flow.lists.get(event.list)?.completed.set(index, result ?? output);
}
