import type { Value } from '../engine/value.ts';
import type { NotifiedEvent } from '../workspace/types.ts';

export interface FailedTrigger {
  workflow: string;
  name: string;
  project: string;
}

/** What has happened, as it is stored with its event. */
export type Subject =
  | { event: 'waiting'; run: string; gate: string; question: Value }
  | { event: 'succeeded' | 'failed' | 'cancelled'; run: string; error?: string }
  | { event: 'trigger-failed'; trigger: FailedTrigger; error: string };

/** What is said of it, masked. Every attempt sends the same one. */
export interface Message {
  event: NotifiedEvent;
  title: string;
  /** The question or the cause. */
  text: string;
  /** The page that shows it. The link's origin is the one at the time of sending. */
  path: string;
  gate?: string;
  trigger?: FailedTrigger;
  /** The run's record without its nodes' outputs, as JSON text, in which a long number keeps its digits. */
  record?: string;
}

/** An outbox row's body. */
export interface Notification {
  subject: Subject;
  message?: Message;
  /** The digests of the targets that need no more attempts. */
  done: string[];
}

/** A message on its way to one target. */
export interface Delivery extends Message {
  /** The same at every attempt, so that a receiver can tell a repeat. */
  id: string;
  link: string;
}

export interface Failure {
  /** It never quotes the target's URL, which may be a secret. */
  why: string;
  /** The target took up the whole time limit, so the messages behind this one wait for the next attempt. */
  timedOut?: boolean;
  /** The target has asked for this wait, or for no more attempts. */
  retry?: number | 'never';
}
