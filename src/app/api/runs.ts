// The API's part for runs.
import type { Explanation, RunDiff, Stats, WrittenCase } from '../../insight/types.ts';
import type { Applied, Changes, ChangesQuery, LineComment, SeenChanges, Undone } from '../../record/changes.ts';
import type {
  Artifact,
  BoardEntry,
  FeedEvent,
  GateState,
  InboxEntry,
  Json,
  Progress,
  ProjectSummary,
  Via,
} from '../../record/record.ts';
import type { RunSource } from '../../record/source.ts';
import type { WorkflowDefinition } from '../../workspace/define-package.ts';
import type { ForkOptions, ResumeOptions, RunHandle, StartOptions } from './start.ts';

export interface SignalOptions {
  /** At most 1 MiB. */
  payload?: Json;
  /** A second signal with this id changes nothing. */
  id?: string;
}

export interface Woken {
  /** They are being carried on in this process. */
  woken: RunHandle[];
  /** Those that are due and could not be taken on. */
  failed: { id: string; error: string }[];
  /** When the next run in the home is due. */
  next: string | null;
}

export interface AnswerOptions {
  /** For an approval. To a question, it chooses the option `approve` or `reject`. */
  approved?: boolean;
  /** For a question: the ids of the options that are chosen. */
  choose?: string[];
  /** Needed when several gates are open, unless `ticket` is given. */
  node?: string;
  ticket?: string;
  message?: string;
  /** Remarks on lines of the gate's diff. Each is added to the message, with its place and its code. */
  comments?: LineComment[];
  via?: Via;
  /** Who gave it, for the record. The server puts the name of the token or the browser here. */
  by?: string;
}

export interface FollowOptions {
  after?: number;
  signal?: AbortSignal;
}

export interface OutputQuery {
  scope?: string;
  node: string;
  /** Defaults to the latest. */
  visit?: number;
  /** In bytes. A negative offset counts from the end. */
  offset?: number;
  length?: number;
  /** `base64` gives the exact bytes, whether or not they are UTF-8. */
  encoding?: 'utf8' | 'base64';
}

export interface PruneOptions {
  /** One of these two is needed. */
  olderThanMs?: number;
  run?: string;
  /** Also delete worktrees that hold uncommitted work. */
  force?: boolean;
  dryRun?: boolean;
}

export interface Pruned {
  runs: string[];
  worktrees: string[];
  kept: { run: string; why: string }[];
  /** The folders in which a sandbox had put files aside, if there were any. */
  undone?: string[];
}

export interface StatsOptions {
  /** How many of the latest runs to count. The default is 500. */
  limit?: number;
  allProjects?: boolean;
}

/** Looking back at runs. It is part of `Runs`. */
export interface Insight {
  /** Why the run, a child of it or one node stands as it does. `node` may be an id, a name or an address in a child. */
  explain(run: string, about?: { node?: string; scope?: string; visit?: number }): Promise<Explanation>;
  diff(first: string, second: string): Promise<RunDiff>;
  stats(workflow: string, options?: StatsOptions): Promise<Stats>;
  /** Adds the run as a case to a test file: by default the one beside its workflow. */
  writeCase(run: string, file?: string): Promise<WrittenCase>;
}

/** A `run` is an id, a unique prefix of one, or `last`. Looking at a run whose process died marks it as interrupted. */
export interface Runs extends RunSource, Insight {
  /** `target` may also be the workflow itself, with the keys that a file has. */
  start(target: string | WorkflowDefinition, options?: StartOptions): Promise<RunHandle>;
  /** Repeating an answer by its ticket changes nothing; any other answer to a closed gate is a `conflict`. */
  answer(run: string, options: AnswerOptions): Promise<RunHandle>;
  /** A host agent's result. A repeat changes nothing; a malformed or conflicting one is refused. */
  submit(run: string, ticket: string, result: Json, options?: Pick<AnswerOptions, 'by'>): Promise<RunHandle>;
  /** A signal that comes before its wait opens is kept. */
  signal(run: string, event: string, options?: SignalOptions): Promise<RunHandle>;
  /** Takes on each run in the home that is due, or only this one. */
  wake(run?: string): Promise<Woken>;
  resume(run: string, options?: ResumeOptions): Promise<RunHandle>;
  /** Starts a new run from a node of this one, in a new worktree with the files as they were before that node. */
  fork(run: string, options: ForkOptions): Promise<RunHandle>;
  /** What the run, or one node, changed in the files. */
  changes(run: string, query?: ChangesQuery): Promise<Changes>;
  /** Reverts all that an ended run changed, or nothing if somebody else has changed one of the same files. */
  undo(run: string, seen?: SeenChanges): Promise<Undone>;
  /** Merges a worktree run's changes into the checkout, or none of them if there is a conflict. */
  apply(run: string, seen?: SeenChanges): Promise<Applied>;
  /** Resolves when the run has ended. It does nothing to one that already has. */
  cancel(run: string, reason?: string): Promise<void>;

  progress(run: string): Promise<Progress>;
  /** The feed, live and in batches, until the run has ended or the signal aborts. A pause does not end it. */
  follow(run: string, options?: FollowOptions): AsyncIterable<FeedEvent[]>;
  /** A window on all that one visit streamed. `next` is where the window ends, and `bytes` is the whole length. */
  output(run: string, query: OutputQuery): Promise<{ text: string; offset: number; next: number; bytes: number }>;
  inbox(): Promise<InboxEntry[]>;
  /** What has become of the opening of a gate that a ticket names. */
  gate(run: string, ticket: string): Promise<GateState>;
  projects(): Promise<ProjectSummary[]>;
  board(): Promise<BoardEntry[]>;
  /** Takes a key's value off this project's board. Its run is kept. */
  removeSnapshot(key: string): Promise<void>;
  artifacts(run: string): Promise<Artifact[]>;
  /** The real path of an artifact. It refuses one that leads out of the folder. */
  artifactFile(run: string, path: string): Promise<string>;
  /** The path of a file that holds `text` for as long as the run is kept, for a host agent that cuts long replies. */
  textFile(run: string, text: string): Promise<string>;
  /** Tries once each notification that is due, and says when the next one is. `serve` and `wake` call it. */
  sendNotifications(): Promise<{ next: string | null; problems: string[] }>;
  /** Marks every run whose process died as interrupted, and gives their ids. */
  reconcile(): Promise<string[]>;
  /** Before `close`: the runs that this object is running start no more nodes, and have this long to end the others. */
  windDown(graceMs: number): Promise<void>;
  prune(options: PruneOptions): Promise<Pruned>;
}
