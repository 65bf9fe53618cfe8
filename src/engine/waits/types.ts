// The journal's format for waiting. Every time is in milliseconds since the epoch.
import type { Option } from '../../workflow/model.ts';
import type { Value } from '../value.ts';

/** What a node sleeps for. With no `reason` it is a `wait` node, and otherwise a delay within another node's work. */
export interface Sleep {
  /** When it began. A resume after an interruption opens it again, with the same beginning. */
  since: number;
  /** When it ends if nothing else has ended it, and what that means for a `wait` node. */
  until?: number;
  lapse?: 'satisfied' | 'expired' | 'timeout';
  event?: string;
  /** A command is run at `since`, and at each multiple of this after it. */
  everyMs?: number;
  reason?: string;
  /** The process stays for it, and the run is not paused. */
  brief?: true;
}

/** The ticket that a node waits on: for a person, for a host agent, or for no one. */
export type OpenWait = { ticket: string } & ({ kind: 'gate' | 'step'; until?: number } | ({ kind: 'sleep' } & Sleep));

/** What makes a gate a question. With no options, it takes free text. */
export interface Ask {
  options: Option[];
  multiple: boolean;
  /** The option that is taken when the time runs out. */
  default?: string;
}

export interface SentSignal {
  event: string;
  payload?: Value;
  id?: string;
}

/** `number` counts the run's signals. */
export type Signal = SentSignal & { number: number };

export type WaitFact =
  | ({ type: 'wait.opened'; ticket: string } & Sleep)
  /** It also ends a gate whose time has run out. `signal` is the number of the one that was used. */
  | { type: 'wait.ended'; ticket: string; by: 'time' | 'signal' | 'check'; signal?: number };

/** A wait for an event, in a child that another engine runs. */
export interface Listener {
  ticket: string;
  event: string;
}
