// The API's part for triggers.
import type { Json } from '../../record/record.ts';
import type { Delivery, Disabled, Enabled, Occasion, Receipt, TriggerSummary } from '../../record/triggers.ts';
import type { Dialect } from '../../workflow/model.ts';
import type { RunHandle } from './start.ts';

export interface EnableOptions {
  /** Use the files as they are each time, and not a copy. */
  follow?: boolean;
  /** Start nothing for the items that its polls print now. */
  skipExisting?: boolean;
  dialect?: Dialect;
}

export interface HistoryQuery {
  /** An occasion's number. */
  before?: number;
  limit?: number;
}

export interface Fired {
  occasion: Occasion;
  /** The run that it started, or those that it signalled. */
  handles: RunHandle[];
}

export interface PassOptions {
  /** No other pass follows, so this one finishes its polls and works through its queues. */
  once?: boolean;
  /** Once it aborts, nothing more is started. */
  signal?: AbortSignal;
}

/** What one pass of one of the service's jobs did. */
export interface Pass {
  /** When it next has something to do, in milliseconds since the epoch, as far as it knows now. */
  nextAt?: number;
  /** The runs that it has taken on. `tramline wake` carries them until they rest, and lists them. */
  woken?: RunHandle[];
  /** What it could not do. `serve` says each once, for as long as it lasts. */
  problems?: string[];
  /** Work that goes on after the pass. The service waits for it before it stops. It never rejects. */
  working?: Promise<void>;
}

export interface Triggers {
  /** Records the workflow in the home, with a copy of its files, so that the service fires its triggers. */
  enable(target: string, options?: EnableOptions): Promise<Enabled>;
  /** Its runs are left alone. */
  disable(target: string): Promise<Disabled>;
  /** Those of every project in the home. */
  list(): Promise<TriggerSummary[]>;
  /** Newest first. */
  history(workflow: string, name: string, query?: HistoryQuery): Promise<Occasion[]>;
  /** Tries one now, whether or not it is enabled. A given event uses up no key. */
  fire(target: string, name: string, event?: Json): Promise<Fired>;
  /** Checks and stores a webhook's delivery. A pass starts its run. */
  receive(delivery: Delivery): Promise<Receipt>;
  /** Resumes interrupted runs, fires what is due, starts what is queued, and prunes. */
  pass(options?: PassOptions): Promise<Pass>;
}
