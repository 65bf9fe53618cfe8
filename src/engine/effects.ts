// What the engine asks the runtime to do, and what comes back. All of it is plain JSON.

import type { JsonObject, Template } from '../expression/types.ts';
import type { AgentLimits, Isolation, ShellSettings, Workflow } from '../workflow/model.ts';
import type { Bound } from './binding.ts';
import type {
  AgentSession,
  ChildEnding,
  Choices,
  Conversation,
  FileDigests,
  FromParent,
  HostTask,
  Key,
  Outage,
  RunEnding,
  Usage,
  Via,
} from './events.ts';
import type { AgentExpectation } from './expectation.ts';
import type { Problem } from './failure.ts';
import type { MemoryOutcome, RecallRequest, WritebackRequest } from './memory/requests.ts';
import type { Query, QueryResult } from './query.ts';
import type { Value } from './value.ts';
import type { Signal } from './waits/types.ts';
import type { Assignment, WorkspaceOutcome, WorkspaceRequest } from './workspace/types.ts';

export type { AgentExpectation, Expectation, ShellExpectation } from './expectation.ts';

/** The workflow that an effect comes from: its defaults for agents, and where to look for its files. */
export type Provenance = Pick<
  Workflow,
  'file' | 'dialect' | 'provider' | 'model' | 'effort' | 'fallback' | 'lenientLimits'
>;

export interface Surroundings {
  timeoutMs?: number;
  cwd?: Bound;
  env?: [string, Bound][];
}

export interface NamedOutput {
  name: string;
  value: Value;
}

export interface ProcessRequest extends Surroundings {
  type: 'process';
  from: Pick<Provenance, 'file' | 'dialect'>;
  runtime: 'bash' | 'node' | 'bun' | 'uv';
  source: string;
  /** The name of a file in `scripts/`, in place of `source`. */
  script?: string;
  deps?: string[];
  /** Set for a loop's `until_bash`, which is a test and not the node's own work. */
  until?: true;
  /** Set for a wait's check. Nothing that it prints is kept, and the run stays paused while it runs. */
  poll?: true;
  /** Outputs that the source names. */
  outputs: NamedOutput[];
  /** Other ancestors, nearest first. */
  nearby: NamedOutput[];
  /** Variables that say how those nodes ended. The first of a name counts. */
  endings?: [string, string][];
  inputs: [string, Bound][];
  arguments: Value;
  variables: { name: string; value: Bound; integer?: true }[];
}

/** A flow's shell step, which a host agent may perform. */
export interface ShellRequest {
  type: 'shell';
  name: string;
  isolation: Isolation;
  command: Bound;
  errexit?: boolean;
  settings: ShellSettings;
  captureToFile?: true | Bound;
}

export interface TurnRequest extends Surroundings {
  type: 'turn';
  from: Provenance;
  /** The node's id as written, or the step's name. */
  name: string;
  kind: string;
  isolation: Isolation;
  prompt: Bound;
  instructionFiles?: string[];
  /** The output under review. */
  reviewed?: Value;
  /** Why a person sent this work back, where the prompt does not say. */
  rejection?: Value;
  /** The end of what the loop's `until_bash` printed when it last failed. */
  failedCheck?: string;
  expects: AgentExpectation;
  requestSchema?: JsonObject;
  limits: AgentLimits;
  conversation?: Conversation;
  /** The conversation in which the last attempt failed. */
  unfinished?: Conversation;
  /** Who takes it: 0 for the first choice, 1 for the first fallback. If absent, whoever has the `conversation`. */
  candidate?: number;
  /** The last reply was not accepted, for this reason. */
  reask?: { problem: string; reply?: Value; isLast: boolean };
}

export interface ToChild {
  fromParent?: FromParent;
  /** Absent for a child that works in the run's own files. */
  assignment?: Assignment;
}

export interface ChildRequest {
  type: 'child';
  child: string;
  workflow: string;
  action:
    | ({ kind: 'start'; inputs: Record<string, Value>; arguments: Value; choices?: Choices } & ToChild)
    | ({ kind: 'resume'; choices: Choices } & ToChild)
    /** The child was already running when this engine was woken. */
    | { kind: 'attach' };
  /** The child may run beside its siblings, and shares no checkout with them on a cluster. */
  spread: boolean;
}

export type Request =
  | ProcessRequest
  | ShellRequest
  | TurnRequest
  | ChildRequest
  | WorkspaceRequest
  | RecallRequest
  | WritebackRequest
  /** Does nothing, but lets the runtime commit and hear a cancel. */
  | { type: 'yield' }
  | { type: 'read'; query: Query }
  | { type: 'check'; value: Value; schema: JsonObject }
  /** Reads every file that the program names, as it is now. */
  | { type: 'files' }
  /** Reads how long the turns of the scopes that start with `within` have been in a provider's queue. */
  | { type: 'queue-time'; within: string; since: number; until: number }
  /** Reads and compiles a command file. `call` names the workflow in the program's children. */
  | { type: 'command'; name: string; call?: string };

/** `workspace` names the node's worktree that it is performed in, if it is in one. */
export type Effect = Request & { id: number; key: Key; workspace?: string };

/** Reading changes nothing, so it may happen before the events are committed and while a run stops. */
export function onlyReads(request: Request): boolean {
  return ['read', 'check', 'command', 'files', 'recall', 'queue-time'].includes(request.type);
}

/** Work on the files or the memory is never cut short, and is how a node that is stopping records what it did. */
export function outlastsStop(request: Request): boolean {
  return request.type === 'workspace' || request.type === 'writeback' || onlyReads(request);
}

/** Ends an effect early. Its outcome still comes. */
export interface Cancel {
  type: 'cancel';
  id: number;
  /** For a child: how it should stop. */
  stop: Stop;
}

export interface Stop {
  ending: RunEnding;
  /** `drain` lets work in flight finish. `interrupt` says that it is already lost. */
  mode: 'cancel' | 'drain' | 'interrupt';
}

/** An accepted reply or result, with the facts that the engine decides on. */
export interface Result {
  output?: Value;
  summary?: Value;
  /** Why the step failed, when it reports that it did. */
  failed?: string;
  signalled?: boolean;
  transitionId?: string;
  verdict?: 'approved' | 'revise';
}

export interface TurnOutcome {
  type: 'turn';
  provider: string;
  model: string | null;
  usage: Usage;
  conversation?: Conversation;
  agentSession?: AgentSession;
  /** Beside a `problem` that is the provider's. */
  outage?: Outage;
  /** Who took it, and how many there are who could. */
  candidate?: number;
  candidates?: number;
  /** Beside a `problem`: the agent had called a tool. */
  usedTools?: true;
  answer?: string;
  reply?: Value;
  /** Exactly one of these three is set. */
  problem?: Problem;
  mismatch?: string;
  result?: Result;
}

export interface ProcessOutcome {
  type: 'process';
  exitCode: number | null;
  output: Value;
  stderr?: Value;
  /** Of an `until_bash` that failed: the end of its stdout and of its stderr. */
  printed?: string;
  /** Set unless it exited with 0. */
  problem?: Problem;
}

export interface GateAnswer {
  type: 'gate';
  approved: boolean;
  text?: Value;
  via: Via;
  by?: string;
}

/** The answer to a question. */
export interface Choice {
  type: 'choice';
  chosen: string[];
  text?: Value;
  via: Via;
  by?: string;
}

export type Outcome =
  | Choice
  | TurnOutcome
  | ProcessOutcome
  | GateAnswer
  | WorkspaceOutcome
  | MemoryOutcome
  | { type: 'shell'; result: Result; byHost?: true }
  /** A host agent has the step. Its result comes later, by ticket. */
  | { type: 'handed-over'; step: HostTask }
  | { type: 'child'; ending: ChildEnding }
  | { type: 'yield' }
  | { type: 'signal'; signal: Signal }
  | { type: 'read'; result: QueryResult[keyof QueryResult] }
  | { type: 'check'; value: Value }
  | { type: 'queue-time'; ms: number }
  | { type: 'command'; template: Template }
  /** `texts` are those of the files that irreversible nodes name. */
  | { type: 'files'; digests: FileDigests; texts: Record<string, string> }
  /** Any effect may end so. */
  | { type: 'failed'; problem: Problem };

export const NO_USAGE: Usage = { inputTokens: null, outputTokens: null, costUsd: null };

export const ABORTED: Outcome = { type: 'failed', problem: { message: 'It was cancelled.', class: 'other' } };
