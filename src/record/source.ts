import type { Definition } from '../workflow/source.ts';
import type { FeedEvent, NodeRecord, RunRecord, RunStatus, RunSummary } from './record.ts';

export interface RunFilter {
  workflow?: string;
  status?: RunStatus[];
  /** Only the runs of this project. */
  project?: string;
  /**
   * Only runs with each of these labels. A null value asks for runs without that label.
   * The runs of an evaluation are listed only if `eval` is its id.
   */
  labels?: Record<string, string | null>;
  /** Only runs older than this one, for paging. */
  before?: string;
  limit?: number;
}

/** Reading runs, on any back end. Credentials are masked in all that it gives but the definition. */
export interface RunSource {
  /** Newest first. */
  list(filter?: RunFilter): Promise<RunSummary[]>;
  record(run: string, scope?: string): Promise<RunRecord>;
  /** Every visit of one node, oldest first. */
  visits(run: string, node: string, scope?: string): Promise<NodeRecord[]>;
  /** The files that the run is using now. */
  definition(run: string): Promise<Definition>;
  /** The feed so far, or only one node's part of it. */
  events(run: string, options?: { after?: number; node?: string; scope?: string }): AsyncIterable<FeedEvent>;
}
