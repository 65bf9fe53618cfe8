// What the engine records and keeps on behalf of a node's `memory`.
import type { RecallLimits } from '../../workflow/model.ts';
import type { Value } from '../value.ts';

export const NOTHING_RECALLED: Value = { text: '[]', json: true };

export interface Recalled {
  query: Value;
  limits: RecallLimits;
  /** A JSON array, which is `$memory.recall.items`. */
  entries: Value;
  count: number;
}

export type MemoryFact =
  /** With `again`, it is what the node recalled before the run was resumed. */
  | ({ type: 'memory.recalled'; again?: true } & Recalled)
  /** With `known`, the memory had this entry already. */
  | { type: 'memory.drafted'; memoryId: string; known?: true };

export interface NodeMemoryState {
  recalled?: Recalled & { visit: number };
  /** How often the workflow itself has repeated the node. A resume does not count. */
  repeats: number;
  /** The node's next start is such a repeat. */
  isOver?: true;
}
