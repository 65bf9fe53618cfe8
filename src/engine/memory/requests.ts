// What the engine asks of the runtime on behalf of a node's `memory`, and what comes back.
import type { RecallLimits, WritebackTerms } from '../../workflow/model.ts';
import type { Bound } from '../binding.ts';
import type { Value } from '../value.ts';

export interface RecallRequest {
  type: 'recall';
  query: Value;
  limits: RecallLimits;
}

export interface WritebackRequest extends WritebackTerms<Bound> {
  type: 'writeback';
  /** Tells this writeback from every other one of the run, but not from itself after a resume. */
  origin: string;
  workflow: string;
}

export type MemoryOutcome =
  | { type: 'recall'; entries: Value; count: number }
  | { type: 'writeback'; drafted?: { memoryId: string; known?: true }; notices: string[] };
