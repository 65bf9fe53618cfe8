// What the engine is given, and what it gives back.
import type { Cancel, Effect, Outcome, Stop } from './effects.ts';
import type { Choices, Event } from './events.ts';
import type { Value } from './value.ts';
import type { SentSignal } from './waits/types.ts';
import type { Restoring } from './workspace/types.ts';

export type Opening =
  | { type: 'start'; inputs: Record<string, Value>; arguments: Value }
  /** Throws `ResumeRefused`, having recorded nothing, if it cannot be done. */
  | { type: 'resume'; from?: string; consent: Choices; restoring?: Restoring };

export type Input =
  | Opening
  /** Goes on from the state as it is, and acts on whatever is due. */
  | { type: 'wake' }
  | { type: 'signal'; signal: SentSignal }
  | { type: 'stop'; stop: Stop }
  | { type: 'outcome'; id: number; outcome: Outcome }
  | { type: 'answer'; ticket: string; outcome: Outcome };

/** The events are committed before the effects start. */
export interface Decision {
  events: Event[];
  effects: (Effect | Cancel)[];
}
