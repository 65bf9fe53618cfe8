import { type Briefing, briefingOf } from '../../record/briefing.ts';
import type { FeedEvent, NodeStatus, OutlineNode, Question, Shape } from '../../record/record.ts';
import { sleepWords } from '../../record/sleeping.ts';
import { type NodeFeedEvent, textOf, toolCall } from '../show/event.ts';
import { duration } from '../show/text.ts';

/** Enough of a node's latest output to fill its lines on the screen. */
const TAIL_CHARACTERS = 4000;

export interface LiveNode {
  /** The node's id, after its scope. */
  name: string;
  startedAt: number;
  tail: string;
  /** Whether `tail` is less than all that was streamed. */
  cut: boolean;
  /** Whether `tail` is an agent's reply. */
  prose: boolean;
  /** What it is doing now: a tool call, a wait before a retry, an iteration. */
  activity: string;
  /** What it waits for, while it sleeps. */
  asleep?: string;
  model: string | null;
  costUsd: number | null;
  iterations: number;
  children: { started: number; ended: number };
}

export interface Gate extends Partial<Briefing> {
  ticket: string;
  name: string;
  message: string;
  /** Set once it is known that there is a diff to show. */
  hasChanges?: boolean;
  ask?: Question;
}

/** What the screen shows of a run. An event costs the same however large the run is. */
export interface LiveState {
  workflow: string;
  shape: Shape;
  /** When this stretch of the run began. */
  since: number;
  stopping: boolean;
  costUsd: number | null;
  /** The root's nodes, and how many of a flow's steps have been taken. */
  statuses: Map<string, NodeStatus>;
  pending: Set<string>;
  steps: number;
  failures: number;
  active: Map<string, LiveNode>;
  /** By the name of the node that waits. */
  gates: Map<string, Gate>;
}

export function emptyState(): LiveState {
  return {
    workflow: '',
    shape: 'graph',
    since: Date.now(),
    stopping: false,
    costUsd: null,
    statuses: new Map(),
    pending: new Set(),
    steps: 0,
    failures: 0,
    active: new Map(),
    gates: new Map(),
  };
}

function setStatus(state: LiveState, { scope, node }: NodeFeedEvent, status: NodeStatus): void {
  if (scope || state.shape === 'flow') return;
  state.failures += Number(status === 'failed') - Number(state.statuses.get(node) === 'failed');
  state.statuses.set(node, status);
  if (status === 'pending') state.pending.add(node);
  else state.pending.delete(node);
}

function takeOutline(state: LiveState, outline: OutlineNode[]): void {
  if (state.shape === 'flow') return;
  state.statuses = new Map(outline.map(({ id }) => [id, state.statuses.get(id) ?? 'pending']));
  state.pending = new Set([...state.statuses].filter(([, status]) => status === 'pending').map(([id]) => id));
  state.failures = [...state.statuses.values()].filter((status) => status === 'failed').length;
}

function applyToRun(state: LiveState, event: Exclude<FeedEvent, NodeFeedEvent>): void {
  if (event.type === 'run.ended')
    for (const open of [state.active, state.gates])
      for (const name of open.keys()) if (name.startsWith(event.scope)) open.delete(name);
  if (event.scope) return;
  if (event.type === 'run.started') Object.assign(state, { workflow: event.workflow, shape: event.shape });
  if (event.type === 'run.started' || event.type === 'run.resumed') {
    takeOutline(state, event.outline);
    state.stopping = false;
  }
  if (event.type === 'run.stopping') state.stopping = true;
}

function sum(a: number | null, b: number | null): number | null {
  return a === null ? b : a + (b ?? 0);
}

function applyToActive(node: LiveNode, event: NodeFeedEvent): void {
  if ((event.type === 'tool.called' || event.type === 'turn.prompted') && !node.tail.endsWith('\n')) node.tail += '\n';
  if (event.type === 'node.output') {
    const tail = (event.omittedBytes ? '' : node.tail) + event.text;
    node.cut ||= Boolean(event.omittedBytes) || tail.length > TAIL_CHARACTERS;
    // A whole line goes where it can, so that a wrapped paragraph does not shift as it grows.
    const lineStart = tail.indexOf('\n', tail.length - TAIL_CHARACTERS) + 1;
    const start = lineStart > 0 && lineStart < tail.length ? lineStart : -TAIL_CHARACTERS / 2;
    node.tail = tail.length > TAIL_CHARACTERS ? tail.slice(start) : tail;
    node.prose = event.stream === 'reply';
    if (node.prose) node.activity = '';
  } else if (event.type === 'node.started' && event.attempt > 1) {
    Object.assign(node, { activity: `attempt ${event.attempt}`, tail: '' });
  } else if (event.type === 'node.retrying') node.activity = `trying again in ${duration(event.delayMs)}`;
  else if (event.type === 'tool.called') node.activity = toolCall(event.tool, event.input);
  else if (event.type === 'wait.opened' && !event.brief) node.asleep = sleepWords(event);
  else if (event.type === 'wait.ended') node.asleep = undefined;
  else if (event.type === 'step.offered') node.activity = 'offered to the host agent';
  else if (event.type === 'loop.iterated') node.iterations = event.iteration;
  else if (event.type === 'child.started') node.children.started++;
  else if (event.type === 'child.ended') node.children.ended++;
  else if (event.type === 'turn.prompted') {
    node.model ??= event.provider;
    node.activity = '';
  } else if (event.type === 'turn.ended') {
    node.model = event.model ?? event.provider;
    node.costUsd = sum(node.costUsd, event.usage.costUsd);
  }
}

/** Gives the node that the event is about, as it stands after it, if that node was active. */
export function apply(state: LiveState, event: FeedEvent): LiveNode | undefined {
  if (!('node' in event)) return void applyToRun(state, event);
  const name = event.scope + event.node;
  if (!state.active.has(name) && (event.type === 'node.started' || event.type === 'gate.opened')) {
    const blank = { tail: '', cut: false, prose: false, activity: '', model: null, costUsd: null, iterations: 0 };
    state.active.set(name, { name, startedAt: Date.parse(event.at), children: { started: 0, ended: 0 }, ...blank });
    setStatus(state, event, 'running');
  }
  const node = state.active.get(name);
  if (node) applyToActive(node, event);

  if (event.type === 'turn.ended') state.costUsd = sum(state.costUsd, event.usage.costUsd);
  if (event.type === 'gate.opened')
    state.gates.set(name, {
      ticket: event.ticket,
      name,
      message: textOf(event.message),
      ask: event.ask,
      ...briefingOf(event),
    });
  if (['gate.answered', 'ask.answered', 'wait.ended'].includes(event.type)) state.gates.delete(name);
  if (event.type === 'node.ended' || event.type === 'node.reset') {
    state.active.delete(name);
    state.gates.delete(name);
    setStatus(state, event, event.type === 'node.ended' ? event.status : 'pending');
    if (event.type === 'node.ended' && !event.scope) state.steps++;
  }
  return node;
}
