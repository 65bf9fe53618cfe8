// The application API. The command line, MCP and HTTP call it, and it is the package's export.

import type { Plan } from '../insight/plan-types.ts';
import type { Explanation, RunDiff, Stats, TestReport, WrittenCase } from '../insight/types.ts';
import type { Applied, Changes, ChangesQuery, LineComment, Undone } from '../record/changes.ts';
import type { Evals } from '../record/evals.ts';
import type { ProjectMemory } from '../record/memory.ts';
import type {
  Artifact,
  BoardEntry,
  Drive,
  FeedEvent,
  GateState,
  InboxEntry,
  Json,
  OutlineNode,
  Progress,
  ProjectSummary,
  Shape,
  Via,
} from '../record/record.ts';
import type { RunSource } from '../record/source.ts';
import type { Delivery, Disabled, Enabled, Occasion, Receipt, TriggerSummary } from '../record/triggers.ts';
import type { Dialect, InputDeclaration } from '../workflow/model.ts';
import type { Diagnostic } from '../workflow/source.ts';
import type { WorkflowDefinition } from '../workspace/define-package.ts';
import type { Environment } from '../workspace/types.ts';

export type * from '../insight/plan-types.ts';
export type * from '../insight/types.ts';
export type * from '../record/changes.ts';
export type * from '../record/evals.ts';
export type * from '../record/memory.ts';
export type { RunFilter } from '../record/source.ts';
export type * from '../record/triggers.ts';

export interface OpenOptions {
  cwd?: string;
  /** Defaults to the process's. `TRAMLINE_HOME` is read from here. */
  env?: Environment;
}

export interface WorkflowSummary {
  name: string;
  description: string;
  shape: Shape;
  scope: 'bundled' | 'package' | 'global' | 'project';
  status: 'draft' | 'published';
  file: string;
  dialect: Dialect;
  snapshot?: string;
  tags?: string[];
  /** For a draft, the file of the published workflow that has its name. */
  shadowedBy?: string;
  /** Set when the file cannot even be parsed. */
  problem?: string;
}

export interface Validation {
  ok: boolean;
  diagnostics: Diagnostic[];
}

export interface WorkflowDetail extends WorkflowSummary, Validation {
  source: string;
  definitionHash: string | null;
  /** It also changes with any file that this one includes or starts. */
  programHash: string | null;
  inputs: Record<string, InputDeclaration> | null;
  /** Empty when the file has errors. */
  outline: OutlineNode[];
}

export interface ValidateOptions {
  dialect?: Dialect;
  strict?: boolean;
}

export type PlanOptions = Pick<StartOptions, 'provider' | 'model' | 'dialect' | 'publishedOnly'>;

/** A `target` is a catalog name, a flow's id or a file path. Every method throws a `Refusal` for an expected error. */
export interface Workflows {
  /** `shadowed` adds the drafts that have a published workflow's name. */
  list(options?: { shadowed?: boolean }): Promise<WorkflowSummary[]>;
  describe(target: string, options?: { dialect?: Dialect }): Promise<WorkflowDetail>;
  /** With no targets, the project's own workflows. */
  validate(targets: string[], options?: ValidateOptions): Promise<Validation>;
  validateSource(source: string, options?: ValidateOptions): Promise<Validation>;
  /** What a run would do, with nothing run. A workflow with errors is refused. */
  plan(target: string, options?: PlanOptions): Promise<Plan>;
  /** Runs test files, folders of them, or a workflow's own; with no targets, the project's. A broken file is refused. */
  test(targets: string[]): Promise<TestReport>;
  /** Writes a valid workflow into the project as a draft. It never replaces or shadows a published one. */
  saveDraft(source: string, name?: string): Promise<Validation & { name: string; file: string }>;
  publish(target: string, seen?: Seen): Promise<WorkflowSummary>;
  /** Writes a first workflow into the project, unless it is there. */
  init(): Promise<{ file: string; created: boolean }>;
}

/** What a person read before they acted. */
export interface Seen {
  /** Refuse unless the workflow's own file still has this hash, from `describe`. */
  definitionHash?: string;
  /** The same, for the file together with each that it includes or starts. */
  programHash?: string;
}

export interface StartOptions extends Seen {
  /** Text is converted to the input's declared type. */
  inputs?: Record<string, Json>;
  arguments?: string;
  provider?: string;
  model?: string;
  /** Scripted replies in place of every agent, as in an `--answers` file. */
  answers?: Record<string, Json>;
  worktree?: boolean;
  dialect?: Dialect;
  /** `auto` is `agent`, unless a floor is set or the file limits an agent's tools. The default is `engine`. */
  drive?: Drive | 'auto';
  /** Refuse a draft, and take only catalog names, not paths: for callers other than the command line. */
  publishedOnly?: boolean;
  /** A second start with this key makes no run and gives the first one, for as long as that run is kept. */
  idempotencyKey?: string;
  /** They are shown in the record, and `list` can filter by them. */
  labels?: Record<string, string>;
}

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

export interface ResumeOptions {
  from?: string;
  rerun?: string[];
  assumeDone?: string[];
  /** First put the files and the branch back as they were before `from`, or before the nodes that did not finish. */
  restore?: boolean;
  /** Refuse if the file is now a draft. */
  publishedOnly?: boolean;
}

/** What is left out is as it was in the first run. */
export interface ForkOptions
  extends Omit<ResumeOptions, 'restore'>,
    Pick<StartOptions, 'inputs' | 'provider' | 'model' | 'answers' | 'labels'> {
  from: string;
}

/** A run that has just been started or moved on. What was asked for is already committed. */
export interface RunHandle {
  id: string;
  /** The feed from here on shows what this call did. */
  after: number;
  warnings: Diagnostic[];
  /** Remarks with no position, such as a finished node that was edited. */
  notices: string[];
  /** Nothing was started: this is the run that an earlier start with the same `idempotencyKey` made. */
  repeated?: true;
  /**
   * Resolves once the run has ended or only waits for a person, a host agent or a signal, whichever process runs it.
   * Meanwhile it wakes the run at each time that is pending. With `wait: false`, it resolves when the run sleeps too.
   */
  settled(options?: { wait?: boolean }): Promise<void>;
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
  undo(run: string): Promise<Undone>;
  /** Merges a worktree run's changes into the checkout, or none of them if there is a conflict. */
  apply(run: string): Promise<Applied>;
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

export interface EnableOptions {
  /** Use the files as they are each time, and not a copy. */
  follow?: boolean;
  /** Start nothing for the items that its polls print now. */
  skipExisting?: boolean;
  dialect?: Dialect;
}

export interface HistoryQuery {
  /** An occasion's number. */
  before?: number;
  limit?: number;
}

export interface Fired {
  occasion: Occasion;
  /** The run that it started, or those that it signalled. */
  handles: RunHandle[];
}

export interface PassOptions {
  /** No other pass follows, so this one finishes its polls and works through its queues. */
  once?: boolean;
  /** Once it aborts, nothing more is started. */
  signal?: AbortSignal;
}

/** What one pass of one of the service's jobs did. */
export interface Pass {
  /** When it next has something to do, in milliseconds since the epoch, as far as it knows now. */
  nextAt?: number;
  /** The runs that it has taken on. `tramline wake` carries them until they rest, and lists them. */
  woken?: RunHandle[];
  /** What it could not do. `serve` says each once, for as long as it lasts. */
  problems?: string[];
  /** Work that goes on after the pass. The service waits for it before it stops. It never rejects. */
  working?: Promise<void>;
}

export interface Triggers {
  /** Records the workflow in the home, with a copy of its files, so that the service fires its triggers. */
  enable(target: string, options?: EnableOptions): Promise<Enabled>;
  /** Its runs are left alone. */
  disable(target: string): Promise<Disabled>;
  /** Those of every project in the home. */
  list(): Promise<TriggerSummary[]>;
  /** Newest first. */
  history(workflow: string, name: string, query?: HistoryQuery): Promise<Occasion[]>;
  /** Tries one now, whether or not it is enabled. A given event uses up no key. */
  fire(target: string, name: string, event?: Json): Promise<Fired>;
  /** Checks and stores a webhook's delivery. A pass starts its run. */
  receive(delivery: Delivery): Promise<Receipt>;
  /** Resumes interrupted runs, fires what is due, starts what is queued, and prunes. */
  pass(options?: PassOptions): Promise<Pass>;
}

export interface Tramline {
  home: string;
  project: string;
  workflows: Workflows;
  runs: Runs;
  memory: ProjectMemory;
  triggers: Triggers;
  evals: Evals;
  /** The same home, seen from another project's folder: its workflows, starts and board. Closing either closes both. */
  inProject(project: string): Tramline;
  /** Interrupts the runs that this object is running, which can be resumed, and closes the database. */
  close(): Promise<void>;
}
