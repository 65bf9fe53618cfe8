// The rows that queries read. Each is a fold of the journal, written in the same transaction as its events.

import { NO_USAGE } from '../engine/effects.ts';
import type {
  AgentSession,
  Comparison,
  Interruption,
  JournalEvent,
  NodeEnding,
  NodeEvent,
  NodeStatus,
  ResetReason,
  RunStatus,
  Usage,
  Via,
} from '../engine/events.ts';
import { causeOfInterruption } from '../engine/interruption.ts';
import { enclosingScopes } from '../engine/scope.ts';
import type { Value } from '../engine/value.ts';
import type { Shape } from '../workflow/model.ts';
import { traitsOf } from '../workflow/traits.ts';
import { EVENT_TYPES } from './event-types.ts';

export interface ScopeRow {
  scope: string;
  workflow: string;
  shape: Shape;
  status: RunStatus;
  hash: string;
  /** The events that hold the inputs and the latest outline. */
  startSeq: number;
  outlineSeq: number;
  startedAt: number;
  endedAt?: number;
  output?: Value;
  error?: string;
  interruption?: Interruption;
  /** Of the root: since when it has been paused, whether a time is pending, and how long its earlier pauses took. */
  pausedAt?: number;
  timed?: true;
  pausedMs?: number;
  /** Children included. */
  usage: Usage;
  /** Of the root. */
  checkpoints?: true;
  /** For a child, the visit of its parent that last started it. */
  origin?: { scope: string; node: string; visit: number; index: number };
}

type Denials = { tool: string; calls: number }[];

export interface NodeRow extends Omit<NodeEnding, 'status' | 'change' | 'reviewValue'> {
  scope: string;
  node: string;
  visit: number;
  /** The first event of this visit, which puts a flow's visits in order. */
  seq: number;
  kind: string;
  name?: string;
  status: NodeStatus;
  why?: ResetReason;
  attempts: number;
  startedAt?: number;
  endedAt?: number;
  compared?: Comparison[];
  prompt?: Value;
  provider?: string;
  model?: string | null;
  agentSession?: AgentSession;
  denials?: Denials;
  recalled?: { query: Value; entries: Value };
  usage?: Usage;
  turns?: number;
  iterations?: number;
  answer?: { approved: boolean; via: Via; by?: string; at: number };
  choice?: { chosen: string[]; via: Via; by?: string; at: number };
  ticket?: string;
  /** Since when it has waited for a person, a signal or a time, and how long its earlier waits took. */
  waitingAt?: number;
  waitedMs?: number;
  /** For a node with children or members: the root's `pausedMs` when it started. */
  pausedBefore?: number;
}

/** Where rows are kept. A row that is returned is about to be changed. */
export interface Rows {
  scope(scope: string): ScopeRow | undefined;
  addScope(row: ScopeRow): void;
  node(event: NodeEvent): NodeRow | undefined;
  addNode(row: NodeRow): void;
  openAsk(ticket: string, seq: number): void;
  closeAsk(ticket: string): void;
}

/** Unknown stays unknown only while nothing is known. */
export function addUsage(a: Usage, b: Usage = NO_USAGE): Usage {
  const add = (key: keyof Usage): number | null =>
    a[key] === null && b[key] === null ? null : (a[key] ?? 0) + (b[key] ?? 0);
  return { inputTokens: add('inputTokens'), outputTokens: add('outputTokens'), costUsd: add('costUsd') };
}

export function fold(rows: Rows, event: JournalEvent): void {
  if (EVENT_TYPES[event.type] === 'feed') return;
  if (event.type === 'checkpoint.taken') {
    Object.assign(rows.scope('') ?? {}, { checkpoints: true });
  } else if ('node' in event) foldNode(rows, event);
  else foldScope(rows, event);
}

function blankScope(scope: string, workflow: string, { at, seq }: JournalEvent): ScopeRow {
  return {
    scope,
    workflow,
    shape: 'graph',
    status: 'running',
    hash: '',
    startSeq: seq,
    outlineSeq: seq,
    startedAt: at,
    usage: NO_USAGE,
  };
}

/** How long a run has spent paused, as of `now`. */
export function pausedFor(root: ScopeRow | undefined, now: number): number {
  return (root?.pausedMs ?? 0) + now - (root?.pausedAt ?? now);
}

/** How long a visit has spent waiting, as of `now`. A node with children or members waits while the run is paused. */
export function waitedFor(row: NodeRow, root: () => ScopeRow | undefined, now: number): number {
  const isUnderway = row.startedAt !== undefined && row.endedAt === undefined;
  if (isUnderway && hasWorkBelow(row.kind)) return pausedFor(root(), now) - (row.pausedBefore ?? 0);
  return (row.waitedMs ?? 0) + now - (row.waitingAt ?? now);
}

function foldScope(rows: Rows, event: Exclude<JournalEvent, NodeEvent>): void {
  const row = rows.scope(event.scope);
  if (row?.pausedAt !== undefined) {
    Object.assign(row, { pausedMs: pausedFor(row, event.at), pausedAt: undefined, timed: undefined });
  }
  // The first release counted no waiting, and its runs keep the figures that it gave.
  if (row && event.type === 'run.paused' && event.timed !== undefined)
    Object.assign(row, { pausedAt: event.at, timed: event.timed || undefined });
  if (event.type === 'run.started') {
    const { scope, workflow, shape, hash } = event;
    rows.addScope({ ...blankScope(scope, workflow, event), shape, hash, origin: row?.origin });
  } else if (row && event.type === 'run.resumed') {
    Object.assign(row, { status: 'running', hash: event.hash, outlineSeq: event.seq });
    row.endedAt = row.output = row.error = row.interruption = undefined;
  } else if (row && event.type === 'run.ended') {
    Object.assign(row, { status: event.status, endedAt: event.at, output: event.output, error: event.error });
    row.interruption = causeOfInterruption(event);
  } else if (row) {
    row.status = event.type === 'run.paused' ? 'paused' : 'running';
  }
}

function foldChild(rows: Rows, event: Extract<JournalEvent, { type: 'child.started' | 'child.ended' }>): void {
  const { scope, node, visit, index } = event;
  const child = rows.scope(event.child);
  if (event.type === 'child.started') {
    rows.addScope({
      ...(child ?? blankScope(event.child, event.workflow, event)),
      origin: { scope, node, visit, index },
    });
  } else if (child?.status === 'running') {
    // It was refused before it could start.
    Object.assign(child, { status: event.status, error: event.error, endedAt: event.at });
  }
}

const ENDING_FIELDS = [
  'kind',
  'name',
  'status',
  'output',
  'stderr',
  'error',
  'reason',
  'cause',
  'afterFailure',
  'exhausted',
  'summary',
  'review',
  'next',
] as const;

function withDenial(denials: Denials, tool: string): Denials {
  const calls = (denials.find((denial) => denial.tool === tool)?.calls ?? 0) + 1;
  return [...denials.filter((denial) => denial.tool !== tool), { tool, calls }];
}

function hasWorkBelow(kind: string): boolean {
  const { performer } = traitsOf(kind);
  return performer === 'child' || performer === 'members';
}

function foldNode(rows: Rows, event: NodeEvent & { seq: number }): void {
  if (event.type === 'child.started' || event.type === 'child.ended') {
    foldChild(rows, event);
    return;
  }
  const { scope, node, visit, seq, at } = event;
  const known = rows.node(event);
  const row: NodeRow = known ?? { scope, node, visit, seq, kind: '', status: 'pending', attempts: 0 };
  if (!known) rows.addNode(row);
  const closeAsk = (): void => {
    if (row.ticket !== undefined) rows.closeAsk(row.ticket);
    row.ticket = undefined;
    if (row.waitingAt === undefined) return;
    row.waitedMs = (row.waitedMs ?? 0) + at - row.waitingAt;
    row.waitingAt = undefined;
  };
  switch (event.type) {
    case 'node.reset':
      Object.assign(row, { kind: event.kind, why: event.why });
      return;
    case 'node.started':
      Object.assign(row, { kind: event.kind, name: event.name, status: 'running', attempts: event.attempt });
      row.compared ??= event.compared;
      row.startedAt ??= at;
      if (event.attempt === 1)
        row.pausedBefore = (hasWorkBelow(event.kind) && pausedFor(rows.scope(''), at)) || undefined;
      return;
    case 'node.ended':
      for (const field of ENDING_FIELDS) (row as Record<typeof field, unknown>)[field] = event[field];
      closeAsk();
      row.waitedMs = waitedFor(row, () => rows.scope(''), at) || undefined;
      row.endedAt = at;
      return;
    case 'turn.prompted':
      Object.assign(row, { prompt: event.prompt, provider: event.provider });
      return;
    case 'turn.ended':
      Object.assign(row, { provider: event.provider, model: event.model, turns: (row.turns ?? 0) + 1 });
      row.agentSession = event.agentSession ?? row.agentSession;
      row.usage = addUsage(event.usage, row.usage);
      for (const level of Object.values(event.usage).some((amount) => amount !== null) ? enclosingScopes(scope) : []) {
        const above = rows.scope(level);
        if (above) above.usage = addUsage(above.usage, event.usage);
      }
      closeAsk();
      return;
    case 'memory.recalled':
      row.recalled = { query: event.query, entries: event.entries };
      return;
    case 'tool.denied':
      row.denials = withDenial(row.denials ?? [], event.tool);
      return;
    case 'step.offered':
    case 'gate.opened':
    case 'wait.opened':
      if (event.type === 'step.offered') Object.assign(row, { prompt: event.offer.prompt, provider: 'host' });
      else if (!('brief' in event && event.brief)) row.status = 'paused';
      // The first release's gates have no briefing.
      if (event.type === 'wait.opened' || 'onReject' in event || 'ask' in event) row.waitingAt = at;
      row.ticket = event.ticket;
      rows.openAsk(event.ticket, seq);
      return;
    case 'gate.answered':
      Object.assign(row, { status: 'running', answer: { approved: event.approved, via: event.via, by: event.by, at } });
      closeAsk();
      return;
    case 'ask.answered':
      Object.assign(row, { status: 'running', choice: { chosen: event.chosen, via: event.via, by: event.by, at } });
      closeAsk();
      return;
    case 'wait.ended':
      row.status = 'running';
      closeAsk();
      return;
    case 'loop.iterated':
      row.iterations = event.iteration;
      return;
    default:
  }
}
