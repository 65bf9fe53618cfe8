// What every surface shows. These shapes are public: add fields freely, never rename or remove one.

import type {
  AgentSession,
  Briefing,
  Comparison,
  Interruption,
  NodeFact,
  NodeStatus,
  OutlineNode,
  Review,
  RunFact,
  RunStatus,
  SkipCause,
  Usage,
  Via,
} from '../engine/events.ts';
import type { Value } from '../engine/value.ts';
import type { Ask as Question } from '../engine/waits/types.ts';
import type { Json } from '../expression/types.ts';
import type { Shape } from '../workflow/model.ts';
import type { Recall } from './memory.ts';

export type {
  Comparison,
  Interruption,
  Json,
  NodeStatus,
  OutlineNode,
  Question,
  RunStatus,
  Shape,
  SkipCause,
  Usage,
  Via,
};

export type Drive = 'engine' | 'agent';

export interface RunSummary {
  id: string;
  workflow: string;
  shape: Shape;
  status: RunStatus;
  error: string | null;
  definitionHash: string;
  startedAt: string;
  endedAt: string | null;
  wallMs: number;
  /** The part of `wallMs` in which the whole run was paused, for a person, a signal or a time. */
  waitedMs: number;
  project: string;
  drive: Drive;
  /** Scripted answers stand in for its agents. */
  scripted?: true;
  /** Children included. */
  usage: Usage;
  /** Set if the run failed because whatever was executing it went away. */
  interruption?: Interruption;
  /** Those that it was started with. */
  labels?: Record<string, string>;
  /** It is paused, and nothing is open for a person to answer. */
  asleep?: true;
  /** For a paused run: when it is next due, if a time is pending. */
  wakesAt?: string;
  /** Null unless a trigger started it. `key` is the time, the polled item's key or the delivery's. */
  trigger: { name: string; key: string } | null;
  forkedFrom?: { run: string; node: string };
}

export interface WaitingGate extends Omit<Briefing, 'onReject'> {
  /** Absent only at a gate that release 0.1.0 opened. */
  onReject?: Briefing['onReject'];
  /** The node's id, after its child's scope if it is inside one. `approve` takes this, or the bare id if unique. */
  node: string;
  message: string;
  scope: string;
  /** The node's id in its own scope. */
  id: string;
  ticket: string;
  viaPerson: boolean;
  openedAt: string;
  /** When it stops taking answers, if it has a timeout. */
  until?: string;
  /** Set for a question, and not for an approval. With no options, it asks for text. */
  options?: { id: string; label: string }[];
  multiple?: boolean;
  default?: string;
}

/** A node that waits for something other than an answer. */
export interface Sleeping {
  /** The node's id, after its child's scope if it is inside one. */
  node: string;
  /** When it is next due: its time, its deadline or timeout, or a poll's next check. */
  until: string | null;
  /** The signal that it waits for. */
  event: string | null;
  /** `poll`, `retry`, `quota`, or `timeout` for a gate whose time has run out. Null for a plain timer or event. */
  reason: string | null;
}

export interface ChildSummary {
  /** Pass it to `record` to open the child. */
  scope: string;
  index: number;
  workflow: string;
  status: RunStatus;
  /** The start of what it was given and its siblings were not. Only `visits` has it. */
  item?: string;
}

export interface NodeRecord {
  id: string;
  name: string;
  kind: string;
  visit: number;
  status: NodeStatus;
  /** Text in a graph, any JSON value in a flow. Null over 1 MiB, with `outputFile` beside it. */
  output: Json;
  outputFile?: string;
  stderr?: string;
  error: string | null;
  reason: string | null;
  cause?: SkipCause;
  /** What its `when` compared, if it ran. */
  compared?: Comparison[];
  attempts: number;
  startedAt: string | null;
  endedAt: string | null;
  prompt: string | null;
  provider: string | null;
  model: string | null;
  /** The agent's own conversation, as of its last turn. */
  agentSession?: AgentSession;
  /** How many calls of each tool the agent asked for and was not allowed. */
  denials?: { tool: string; calls: number }[];
  /** What it was given from the project's memory. */
  recalled?: Recall;
  /** Over every turn, earlier visits of a graph's node and children included. */
  usage: Usage;
  turns: number;
  iterations?: number;
  summary?: string;
  review?: Review;
  next?: { to: string; label?: string };
  answer?: { approved: boolean; via: Via; by?: string; at: string };
  /** It is paused for a time or a signal, and not for a person. */
  asleep?: true;
  /** The answer to a question. */
  choice?: { chosen: string[]; via: Via; by?: string; at: string };
  /** The part of its time in which it waited for a person, a signal or a time. */
  waitedMs?: number;
  children?: ChildSummary[];
  /** In a graph's record, the visits before this one. `visits` gives each in full. */
  earlier?: Pick<NodeRecord, 'visit' | 'status' | 'startedAt' | 'endedAt'>[];
}

export interface RunRecord extends RunSummary {
  /** Empty for the root run. */
  scope: string;
  file: string;
  output: Json;
  outputFile?: string;
  inputs: Record<string, Json>;
  arguments: string;
  cwd: string;
  worktree?: { path: string; branch: string };
  /** The run takes checkpoints of its files, so `changes` has something to show. */
  checkpoints?: true;
  /** It runs on Temporal, so its files are on the workers. */
  onCluster?: true;
  artifactsDir: string;
  criticalPathMs: number;
  criticalPath: string[];
  waiting: WaitingGate[];
  sleeping: Sleeping[];
  outline: OutlineNode[];
  /** A graph's nodes in file order, or a flow's visits in the order made. */
  nodes: NodeRecord[];
  /** The last event of the feed that this record reflects. */
  seq: number;
}

type Shown<Fact> = Fact extends unknown
  ? { [Field in keyof Fact]: NonNullable<Fact[Field]> extends Value ? Json : Fact[Field] }
  : never;

type ShownNodeFact =
  | Shown<Exclude<NodeFact, { type: 'node.output' | 'step.offered' }>>
  | { type: 'step.offered'; ticket: string; prompt: Json }
  /** `omittedBytes` counts what was left out before `text`; `output` gives all of it. */
  | { type: 'node.output'; stream: 'stdout' | 'stderr' | 'reply'; text: string; omittedBytes?: number };

type ShownRunFact =
  | Shown<Exclude<RunFact, { type: 'run.started' }>>
  | (Shown<Omit<Extract<RunFact, { type: 'run.started' }>, 'inputs'>> & { inputs: Record<string, Json> });

/** An event of the journal, with its values read and credentials masked. A value over 1 MiB is null. */
export type FeedEvent = { seq: number; at: string; scope: string } & (
  | ShownRunFact
  | (ShownNodeFact & { node: string; visit: number; attempt: number })
);

/** A step that waits for the agent in the user's chat. */
export interface HostStep {
  ticket: string;
  id: string;
  name: string;
  type: string;
  isolation: 'subagent' | 'inline';
  cwd: string;
  prompt: string;
  command?: string;
}

/** What a run needs from outside now. Reading it costs the same however long the run is. */
export interface Progress {
  id: string;
  workflow: string;
  status: RunStatus;
  drive: Drive;
  /** Whether a process is at work on the run. */
  busy: boolean;
  steps: HostStep[];
  waiting: WaitingGate[];
  sleeping: Sleeping[];
  /** The output of a run that succeeded, or the error of one that did not. */
  message: string | null;
}

export interface InboxEntry extends WaitingGate {
  run: string;
  workflow: string;
  /** The outputs being approved: those of the gate's dependencies, or of the step before it. */
  subjects: Pick<NodeRecord, 'id' | 'name' | 'status' | 'error' | 'provider' | 'output' | 'outputFile'>[];
  project: string;
  scripted?: true;
  /** The run takes checkpoints, so `changes` has a diff for the gate's ticket. */
  checkpoints?: true;
  /** Names for a person, from the outermost node down to the gate, such as `["each (eu-west)", "Confirm"]`. */
  trail: string[];
  /** The names of the nodes in `covers`, `failed` and `changed`, by their addresses, as far as the run has them yet. */
  names: Record<string, string>;
  /** Those of the root run. */
  inputs: Record<string, Json>;
  arguments: string;
  /** The child run that the gate is in, if it is in one. */
  child?: Pick<RunRecord, 'workflow' | 'inputs' | 'arguments'>;
}

export interface GateState {
  /** A gate is withdrawn when its run stops, or its node is cut short or times out, before anyone has answered. */
  state: 'open' | 'answered' | 'withdrawn';
  /** For a question: the options that were chosen. Its `answer` has `approved: false`. */
  chosen?: string[];
  /** The answer that stands, from the moment that the run has recorded it. */
  answer?: { approved: boolean; via: Via; by?: string; at: string; message: string | null };
}

export interface ProjectSummary {
  project: string;
  /** Those that have runs there. */
  workflows: string[];
}

export interface BoardEntry {
  key: string;
  /** The one that has the key now, or else the one that published the value. */
  workflow: string;
  /** Null until a run has succeeded. */
  run: string | null;
  publishedAt: string | null;
  value: Json;
  /** The inputs and arguments of that run, to refresh with. */
  inputs: Record<string, Json>;
  arguments: string;
  /** The value is an agent's reply, and so may be Markdown. */
  byAgent: boolean;
  /** Release 0.1.0 let a run with scripted answers publish. */
  scripted?: true;
  /** No workflow has the key any more. */
  orphaned: boolean;
  /** The workflow's open run, or else its newest. */
  latest?: RunSummary;
}

export interface Artifact {
  /** Relative to the run's artifacts folder. */
  path: string;
  bytes: number;
  modifiedAt: string;
}
