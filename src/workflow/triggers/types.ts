// The compiled form of `triggers`. The engine never sees it. It is stored when a workflow is enabled.
import type { Condition, Json } from '../../expression/types.ts';
import type { Sandbox } from '../model.ts';

/** The fields that lead into `$event`. */
export type EventPath = string[];

/** A literal, or text with parts of the event in it. A path that stands alone keeps its value's type. */
export type EventValue = { literal: Json } | { parts: (string | EventPath)[] };

export type Missed = 'once' | 'skip';

export type Timing =
  | { kind: 'cron'; line: string; timezone?: string; missed: Missed }
  | { kind: 'every'; everyMs: number; missed: Missed };

export interface Poll {
  kind: 'poll';
  command: string;
  everyMs: number;
  timeoutMs: number;
  secrets: string[];
  /** The workflow's own, for where the floor sandboxes everything. */
  sandbox?: Sandbox;
}

export interface Webhook {
  kind: 'webhook';
  verify: 'github' | 'standard';
  secret: string;
}

export interface Trigger {
  name: string;
  on: Timing | Poll | Webhook;
  key?: EventValue;
  when?: Condition<EventPath>;
  inputs: Record<string, EventValue>;
  arguments?: EventValue;
  /** In place of starting a run. */
  signal?: { event: string; match: Record<string, EventValue> };
  overlap: 'skip' | 'queue' | 'allow';
  maxRunning: number;
}

export function isTiming(on: Trigger['on']): on is Timing {
  return on.kind === 'cron' || on.kind === 'every';
}
