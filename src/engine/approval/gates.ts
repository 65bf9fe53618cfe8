import type { Unit } from '../../workflow/units.ts';
import type { ScopeState } from '../state.ts';

/**
 * How the gates of one workflow lie in relation to its other nodes. A graph and a flow each answer in their own way.
 * Here a "gate" is also a node whose child holds one. Where `node` is left out, it is the workflow's end.
 */
export interface Gates {
  readonly state: ScopeState;
  unit(id: string): Unit;
  /** All that can run before the node. */
  before(node?: string): Set<string>;
  /** Something before the node is running again, so it is too early to judge. */
  isUnsettledBefore(node: string): boolean;
  /** The gates whose answers the node's start rests on, nearest first. */
  passedBefore(node?: string): string[];
  /** The gates that had to be asked again, and failed before they were approved. */
  failedToAsk(node: string): string[];
  /** The node and those on the way to it from the gate, whose text an approval vouches for. */
  wayTo(node: string, gate?: string): { id: string; editedAt: number; endedAt: number }[];
  /** What the gate was about that has changed since the clock read `since`, in sentences. */
  subjectChanges(gate: string, since: number, node?: string): string[];
  canAskAgain(gate: string): boolean;
  /** The gate to ask for a node that the run has reached without passing any, if the run can turn aside to one. */
  neverAsked(node: string): string | undefined;
  /** The node to resume from, so that the run comes to this one through a gate. */
  resumePoint(node: string): string | undefined;
  /** A gate of this workflow has yet to be approved, or a question to be answered. */
  hasUnanswered(): boolean;
  /** The workflow has this node, and it is a gate or a question, or holds one that is unanswered. */
  awaitsAnswer(node: string): boolean;
}

/** A gate to ask again, and why. */
export interface Reopening {
  gate: string;
  changed: string[];
}
