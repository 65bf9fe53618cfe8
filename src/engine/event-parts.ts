// What the journal's events are made of. These are stored too: add fields, never change one.

import type { Json, JsonObject, Operator } from '../expression/types.ts';
import type { Isolation } from '../workflow/model.ts';
import type { Expectation } from './expectation.ts';
import type { Value } from './value.ts';
import type { Aside } from './workspace/types.ts';

export type EndStatus = 'succeeded' | 'failed' | 'cancelled';
export type RunStatus = 'running' | 'paused' | EndStatus;
export type NodeStatus = 'pending' | 'skipped' | RunStatus;

/** Names one attempt. `scope` is empty in the root run; a child's is its path, such as `each[2]@1/`. */
export interface Key {
  scope: string;
  node: string;
  visit: number;
  attempt: number;
}

/** A node or step and its edges: enough to draw a run and find its critical path without its file. */
export interface OutlineNode {
  id: string;
  kind: string;
  name?: string;
  dependsOn?: string[];
  /** The include or loop group that it is a member of. */
  parent?: string;
  next?: { to: string; label?: string }[];
  irreversible?: true;
  digest?: string;
}

/** By a node's id, a digest of the settings that it takes from the top of a file. The first release left it out. */
export type Inherited = [id: string, digest: string][];

export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
}

export interface Comparison {
  reference: string;
  /** The start of the value, if it is long. */
  value: string;
  operator: Operator;
  literal: string;
  holds: boolean;
}

/** Why a node was skipped. */
export type SkipCause =
  | { kind: 'trigger_rule'; rule: string; nodes: string[] }
  | { kind: 'when'; compared: Comparison[] }
  /** A cancelled branch, a failed `always_run` node, a group that did not run, or a gate that never converged. */
  | { kind: 'blocked'; nodes: string[] }
  | { kind: 'scripted' };

/** How an answer reached a gate. `host` is an agent relaying it; `cli` is a command with no terminal. */
export type Via = 'terminal' | 'cli' | 'browser' | 'http' | 'elicitation' | 'host' | 'api';

/** A step handed to the agent in the user's chat. */
export interface HostTask {
  name: string;
  type: string;
  isolation: Isolation;
  cwd: string;
  prompt: Value;
  command?: Value;
  /** What the result is checked against, by whichever process receives it. */
  expects: Expectation;
}

export interface Conversation {
  provider: string;
  session: Json;
  /** For a turn that failed, a digest of what it was asked. Only the same task goes on from there. */
  task?: string;
  /** The top of the files that it worked in. A fork or a node's worktree goes on with it in another. */
  folder?: string;
}

/** The provider would not serve a turn: its quota is spent, or it is down. `resetsAt` is in milliseconds since the epoch. */
export interface Outage {
  kind: 'quota' | 'down';
  resetsAt?: number;
}

/** After an outage: the candidate who takes the turn next, at once or when a quota wait ends `at` that time. */
export interface NextTry {
  candidate: number;
  at?: number;
}

/** An agent's own id for a conversation, and the command with which a person can take it over. */
export interface AgentSession {
  id: string;
  command?: string;
}

export interface Review {
  verdict: 'approved' | 'revise';
  iterations: number;
  forcedApproval: boolean;
}

/** What a flow's step changes besides its own result. It rides on `node.ended`, so that both are one fact. */
export type FlowChange =
  | { kind: 'variable'; name: string; value: Value }
  | { kind: 'list'; name: string; items: Value; count: number }
  /** `done` tasks of the list are complete, and the next one is current if `current` is set. */
  | { kind: 'tasks'; name: string; done: number; current?: true };

export interface NodeEnding {
  status: EndStatus | 'skipped';
  output?: Value;
  stderr?: Value;
  error?: string;
  reason?: string;
  cause?: SkipCause;
  /** A skip that a failure further up brought about. */
  afterFailure?: true;
  /** A loop that used all its iterations. */
  exhausted?: true;
  summary?: Value;
  review?: Review;
  /** A review's whole `.review` value, findings included. */
  reviewValue?: Value;
  /** The transition that a flow follows from here. */
  next?: { to: string; label?: string };
  change?: FlowChange;
}

/**
 * Why a run's effects were lost. Its process died or could no longer commit (`process-lost`), or was closed in good
 * order (`shutdown`), or its Temporal workflow was ended from outside (`terminated`).
 */
export type Interruption = 'process-lost' | 'shutdown' | 'terminated';

export interface RunEnding {
  status: EndStatus;
  output?: Value;
  /** A flow's last step output, which is what its parent sees. */
  result?: Value;
  error?: string;
  /** A rejection or a `stop` step, which cancels every level above too. */
  cancelsRoot?: true;
  interruption?: Interruption;
}

/** What a person chose for irreversible nodes when resuming, by their addresses. Events keep it as `consent`. */
export interface Choices {
  rerun: string[];
  assumeDone: string[];
}

/** The digest of each script, command and instruction file that a program names. */
export type FileDigests = Record<string, string>;

/** An irreversible node that an approval lets start. `times` is how often at most, or null if that is not known yet. */
export interface Covered {
  node: string;
  command: string;
  times: number | null;
}

/** What a gate tells the person besides its message. */
export interface Briefing {
  covers: Covered[];
  /** Whether a rejection ends the run or sends the work back. */
  onReject: 'cancel' | 'rework';
  /** How many more rejections bring rework. Null if the file sets no limit. */
  reworksLeft: number | null;
  /** The nodes above the gate that failed. */
  failed: string[];
  /** If the gate is being asked again, what has changed since it was approved, in sentences. */
  changed: string[];
  /** For an interactive loop: whether an approval with no text ends the loop, or runs another turn. */
  onApprove?: 'finish' | 'repeat';
  /** The text of an approval must be JSON that fits this. */
  schema?: JsonObject;
}

/** For children in which something irreversible has started: the item that each was given, by the child's address. */
export type ChildItems = Record<string, string>;

/** What a child is told when it starts or resumes. On Temporal it has no other sight of its parent's state. */
export interface FromParent {
  /** Set if an approval above the child stands. */
  approval?: { files?: FileDigests };
  /** If none does, the root's node from which a resume comes to a gate. */
  resumeFrom?: string;
  /** The addresses of irreversible nodes that started in an earlier child at this same address. */
  begun?: string[];
  items?: ChildItems;
  /** For the child's gates to show. */
  failed?: string[];
  changed?: string[];
  /** The reason for which the child's work is being done again. */
  rejection?: Value;
}

export interface ChildEnding extends RunEnding {
  /** The addresses of the irreversible nodes that started in the child or below it. */
  irreversible: string[];
  /** Those of them that resuming the child would start again. */
  unfinished: string[];
  items?: ChildItems;
  /** What it did in a worktree of its own. */
  aside?: Aside;
  /** In a child that has gates: the approvals that were given and stand, taken together. */
  approval?: { byPerson: boolean; files?: FileDigests; sinceResume: boolean } | null;
  /** In a child that has gates or questions: whether one has yet to be approved or answered. */
  unanswered?: boolean;
}
