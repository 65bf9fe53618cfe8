// What every surface shows of triggers. These shapes are public: add fields freely, never rename or remove one.
import type { RunStatus } from '../engine/events.ts';
import type { Diagnostic } from '../workflow/source.ts';

export type TriggerKind = 'cron' | 'every' | 'poll' | 'webhook';

export interface TriggerSummary {
  workflow: string;
  name: string;
  kind: TriggerKind;
  project: string;
  /** The workflow's files are no longer what was enabled. */
  changed: boolean;
  /** Its next time, or its next poll. */
  nextAt: string | null;
  /** When its latest occasion came. */
  lastAt: string | null;
  lastRun: string | null;
  error: string | null;
  /** What it waits for, in words, such as `0 3 * * 1-5 in Europe/Berlin` or `POST /hooks/triage/opened`. */
  on: string;
  follow: boolean;
  queued: number;
}

/** `filtered`: its `when` did not hold. `refused`: it was not signed, or does not fit the inputs. */
export type OccasionState = 'queued' | 'started' | 'signalled' | 'skipped' | 'filtered' | 'refused';

/** One time, polled item or delivery, and what became of it. */
export interface Occasion {
  /** It grows with each occasion. */
  number: number;
  key: string;
  at: string;
  state: OccasionState;
  reason: string | null;
  /** Null again once the run has been pruned. */
  run: string | null;
  runStatus: RunStatus | null;
}

export interface EnabledTrigger extends TriggerSummary {
  nextTimes: string[];
  /** Of a poll that has answered: how many items it prints now, and how many of them it will start a run for. */
  items?: number;
  newItems?: number;
}

export interface Enabled {
  workflow: string;
  project: string;
  file: string;
  follow: boolean;
  triggers: EnabledTrigger[];
  warnings: Diagnostic[];
}

export interface Disabled {
  workflow: string;
  project: string;
  /** How many occasions were queued, and now start nothing. */
  dropped: number;
}

/** A request to a webhook's address. */
export interface Delivery {
  workflow: string;
  name: string;
  /** By their names in lower case. */
  headers: Record<string, string>;
  /** The bytes as they came. It is called only if there is such a webhook. */
  body(): Promise<Uint8Array>;
}

export interface Receipt {
  outcome: 'stored' | 'repeated' | 'unknown' | 'unsigned' | 'unfit' | 'full' | 'unavailable';
  message: string;
}
