// What passes between the command line, the Temporal workflow and its activities. It also runs in the sandbox.

import { type ChildRequest, type Effect, type Outcome, onlyReads } from '../engine/effects.ts';
import type { Event } from '../engine/events.ts';
import type { Message, Relations } from '../engine/scope-engine.ts';
import type { Settings } from '../engine/settings.ts';
import type { RunState } from '../engine/state.ts';

/**
 * Temporal replays a history by running the workflow code again, so code that would decide otherwise needs a task
 * queue of its own. Raise this when a released protocol's stored histories stop replaying, or a payload changes.
 */
export const PROTOCOL = 2;
export const WORKFLOW_TYPE = 'tramline';
/** What a Schedule starts. */
export const SCHEDULED_TYPE = 'tramlineScheduled';
export const NAMES = {
  answer: 'answer',
  signal: 'signal',
  message: 'message',
  report: 'report',
  knock: 'knock',
  ping: 'ping',
} as const;

/** One start or resume of a run. */
export interface Launch {
  run: string;
  /** The name of its manifest, in the run's folder. */
  manifest: string;
}

export type Entry =
  | Event
  /** The events from here on follow this manifest. */
  | { type: 'launched'; manifest: string }
  | { type: 'accepted'; ticket: string; digest: string };

/** Entries `from` onwards of all that one writer has. They may be written more than once, and count once. */
export interface Batch {
  writer: string;
  from: number;
  entries: Entry[];
}

/** The worker that holds a checkout. Each takeover has the next epoch. */
export interface Holder {
  epoch: number;
  worker: string;
}

/** The scopes that own a checkout and those that it was copied from, innermost first. The last is the root. */
export type Lineage = string[];

export interface Assignment {
  launch: Launch;
  lineage: Lineage;
  effect: Effect;
  /** To be in the journal before the effect starts. */
  batch?: Batch;
  /** The latest epoch whose holder did not answer. */
  lost: number;
}

export type Receipt =
  | { type: 'performed'; holder?: Holder; outcome: Outcome }
  /** Nothing was started in the other three. */
  | { type: 'elsewhere'; holder: Holder }
  | { type: 'declined'; holder?: Holder }
  | { type: 'unrecorded' };

export interface Activities {
  record(launch: Launch, batch: Batch): Promise<void>;
  /** The state of one scope, packed. */
  replay(launch: Launch, scope: string): Promise<string>;
  /** For an effect that only reads values. */
  inspect(launch: Launch, effect: Effect): Promise<Outcome>;
  needsPerson(): Promise<boolean>;
  /** The run for one time of a Schedule, or null if that time starts none. */
  prepareScheduled(schedule: string, at: number): Promise<Prepared | null>;
  perform(assignment: Assignment): Promise<Receipt>;
}

/** What outlasts continue-as-new. */
export interface Memory {
  state: RunState;
  relations: Relations;
  outbox: Batch;
  /** The digest of the answer that each recent ticket took. */
  answered: Map<string, string>;
  /** What the engine was next due at. Polls have made their checks up to then. */
  checkedBefore?: number;
  holder?: Holder;
}

export interface Brief {
  launch: Launch;
  settings: Settings;
  lineage: Lineage;
  /** A worker that has been silent for this long is lost. */
  lostAfterMs: number;
  /** A packed `Memory`. */
  memory: string;
  /** Set for a child that has yet to start or resume. */
  opening?: ChildRequest;
}

/**
 * The program is an argument of its own, so that all the workflows of a run share one stored copy. It is JSON text,
 * because the SDK's own conversion would round a long number in the file.
 */
export type WorkflowArguments = [brief: Brief, program: string];

/** A run's workflow, ready to be started. */
export interface Prepared {
  workflowId: string;
  args: WorkflowArguments;
}

export interface Answer {
  message: Extract<Message, { type: 'answer' }>;
  digest: string;
  /** It is refused from this time on. */
  until?: number;
}

export type Verdict = 'accepted' | 'closed' | 'needs-person';

export function workflowIdOf(run: string, revision: number): string {
  return `tramline-${run}-${revision}`;
}

export function childIdOf(rootId: string, scope: string): string {
  return `${rootId}/${scope}`;
}

/** Any worker takes from this queue a node whose checkout nobody holds. */
export function poolQueue(queue: string): string {
  return `${queue}/nodes`;
}

export function workerQueue(queue: string, worker: string): string {
  return `${queue}/nodes/${worker}`;
}

export function pack(data: Memory | RunState): string {
  return JSON.stringify(data, (_, value) => (value instanceof Map ? { $map: [...value] } : value));
}

export function unpack<Data extends Memory | RunState>(text: string): Data {
  return JSON.parse(text, (_, value) => (Array.isArray(value?.$map) ? new Map(value.$map) : value));
}

export function memoryOf(state: RunState, relations: Relations, outbox: Batch): string {
  return pack({ state, relations, outbox, answered: new Map() });
}

/** An effect that runs nothing of a node's, and so can go to another worker if its own is lost. */
export function isRepeatable(effect: Effect): boolean {
  return effect.type === 'workspace' ? effect.action.kind !== 'merge' : onlyReads(effect);
}

/** A failed attempt, which the node's own `retry` may cover. */
export function lostWorker(worker?: string): Outcome {
  const message = `The worker that was running it${worker ? ` (${worker})` : ''} was lost.`;
  return { type: 'failed', problem: { message, class: 'transient' } };
}
