import type { Reopening } from '../approval/gates.ts';
import type { NodeEnding, ResetReason } from '../events.ts';
import type { NodeState } from '../state.ts';
import type { Task, Work } from '../task.ts';
import type { Frontier } from './frontier.ts';
import type { Topology } from './topology.ts';

/** `rework` names the nodes to run again, this one among them. */
export type GraphEnding = NodeEnding & { rework?: string[] };

/** What a node's kind may ask of the graph that it is in. */
export interface GraphControl {
  readonly topology: Topology;
  readonly frontier: Frontier;
  stateOf(id: string): NodeState;
  /** The one way to run part of a graph again: a loop group's round, a converge round, or rework. */
  repeat(ids: string[], why: ResetReason, given?: { group?: string }): void;
  /** Waits while rework above a node that has already started leaves it nothing to ask about. */
  awaitAncestors(task: Task): Work<void>;
  /** Opens finished gates again. `waiter` is the node that was about to start, and is considered anew after them. */
  askAgain(gates: Reopening[], waiter: string): void;
}
