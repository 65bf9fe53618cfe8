// The SDK is optional, so all that imports it is in sdk/, is type-checked apart and is reached through these interfaces.

import { readFileSync } from 'node:fs';
import { join, sep } from 'node:path';
import type { Message } from '../engine/scope-engine.ts';
import type { SentSignal } from '../engine/waits/types.ts';
import { codeOf, messageOf, Refusal } from '../errors/refusal.ts';
import { PACKAGE_ROOT } from '../workspace/installation.ts';
import type { Activities, Answer, Assignment, Holder, Receipt, Verdict, WorkflowArguments } from './protocol.ts';
import type { ClusterSettings } from './settings.ts';

/** The times whose every field is listed. One that is left out matches any. Sunday is 0, and January 1. */
export type Calendar = Record<'second' | 'minute' | 'hour' | 'month', number[]> &
  Partial<Record<'day' | 'weekday' | 'year', number[]>>;
export type ScheduleTimes = { everyMs: number } | { calendars: Calendar[]; timezone?: string };

export interface Schedule {
  taskQueue: string;
  times: ScheduleTimes;
  overlap: 'skip' | 'queue' | 'allow';
  /** A time that came while the server was down still counts. */
  makesUp: boolean;
}

/** A connection to the server. Each call ends soon, and throws a `Refusal` if the server does not answer. */
export interface Cluster {
  /** False if a workflow has had this id before. */
  start(workflowId: string, taskQueue: string, given: WorkflowArguments): Promise<boolean>;
  answer(workflowId: string, answer: Answer): Promise<Verdict | 'unanswered'>;
  signal(workflowId: string, signal: SentSignal): Promise<Verdict | 'unanswered'>;
  send(workflowId: string, message: Message): Promise<void>;
  /** `trouble` is why its latest try at writing the journal failed. */
  describe(workflowId: string): Promise<{ open: boolean; trouble?: string }>;
  /** Whether a worker answers for the workflow. */
  ping(workflowId: string): Promise<boolean>;
  /** Whether a worker has polled the queue in the last few minutes. */
  isPolled(taskQueue: string): Promise<boolean>;
  terminate(workflowId: string): Promise<void>;
  /** Makes it, or changes the one that has this id. */
  saveSchedule(id: string, schedule: Schedule): Promise<void>;
  removeSchedule(id: string): Promise<void>;
  close(): Promise<void>;
}

export interface Service {
  worker: string;
  concurrency: number;
  /** Where the linked workflow code may be kept. */
  cache: string;
  activities: Omit<Activities, 'perform'>;
  /** `placed` is told once this worker has the checkout. */
  perform(assignment: Assignment, cancelled: AbortSignal, placed: (holder: Holder) => void): Promise<Receipt>;
}

export interface Pollers {
  /** Resolves after `stop`, and rejects if polling has failed for good. */
  done: Promise<void>;
  /** Takes no more checkouts on. */
  leavePool(): void;
  stop(): void;
}

function withoutSdk(error: unknown): never {
  if (codeOf(error) !== 'MODULE_NOT_FOUND' || !messageOf(error).includes("'@temporalio/")) throw error;
  const { peerDependencies } = JSON.parse(readFileSync(join(PACKAGE_ROOT, 'package.json'), 'utf8'));
  const packages = Object.entries(peerDependencies).map((peer) => peer.join('@'));
  const isGlobal = PACKAGE_ROOT.includes(`${sep}lib${sep}node_modules${sep}`);
  const install = ['npm install', ...(isGlobal ? ['-g'] : []), ...packages].join(' ');
  throw new Refusal('failed', `Temporal's SDK is not installed. Install it beside Tramline with:\n  ${install}`);
}

export async function connect(settings: ClusterSettings): Promise<Cluster> {
  return (await import('#temporal-sdk/client.ts').catch(withoutSdk)).connect(settings);
}

export async function poll(settings: ClusterSettings, service: Service): Promise<Pollers> {
  return (await import('#temporal-sdk/worker.ts').catch(withoutSdk)).poll(settings, service);
}
