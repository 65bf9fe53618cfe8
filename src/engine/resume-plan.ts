import type { ResetReason } from './events.ts';

export interface Reset {
  node: string;
  kind: string;
  why: ResetReason;
  keep?: true;
  round?: number;
  /** For a gate, why its approval no longer stands. */
  changed?: string[];
}

export interface ResumePlan {
  resets: Reset[];
  /** The addresses of irreversible nodes that have started, and would again. */
  again: string[];
  notices: string[];
  /** A flow's step to enter at, by its id. */
  from?: string;
}
