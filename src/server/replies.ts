// The replies that the server puts together itself. The browser app imports these types too.
import type { Validation } from '../app/api.ts';
import type { FeedEvent, NodeRecord } from '../record/record.ts';

export interface NodeDetail {
  node: NodeRecord;
  visits: Pick<NodeRecord, 'visit' | 'status'>[];
  events: FeedEvent[];
}

export interface LogMatch {
  /** Where a window of 48 kB that holds the line starts. */
  offset: number;
  /** The part of the line that is near the text. */
  line: string;
}

export interface LogMatches {
  matches: LogMatch[];
  /** Where to search on from, or null if the log has been searched to its end. */
  next: number | null;
}

export interface WorkflowHealth {
  file: string;
  /** Its own and its children's. */
  errors: number;
  warnings: number;
  /** What would refuse a run here and now. */
  lacks: 'agent' | 'other' | null;
}

export interface CatalogHealth extends Validation {
  workflows: WorkflowHealth[];
}
