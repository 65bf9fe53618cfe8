// A run's state, which is only ever changed by applying an event; see apply.ts.

import type {
  ChildEnding,
  ChildItems,
  Choices,
  Conversation,
  FileDigests,
  FromParent,
  Inherited,
  NodeStatus,
  Outage,
  ResetReason,
  RunEnding,
} from './events.ts';
import type { NodeMemoryState } from './memory/types.ts';
import type { Value } from './value.ts';
import type { OpenWait, Signal } from './waits/types.ts';
import type { Aside, ScopeWorkspace, WorkspaceState } from './workspace/types.ts';

/** A question at a gate: the scope's clock when it opened, and the files as they were then. */
export interface Question {
  openedAt: number;
  files?: FileDigests;
}

export interface Approval extends Question {
  byPerson: boolean;
}

/** Several approvals as one, which stands only while each of them would. */
export function joinApprovals(approvals: Approval[]): Approval | undefined {
  return approvals.reduce<Approval | undefined>((all, one) => {
    if (!all) return one;
    const differing = Object.entries(all.files ?? {}).filter(
      ([key, digest]) => (one.files?.[key] ?? digest) !== digest,
    );
    return {
      openedAt: Math.min(all.openedAt, one.openedAt),
      byPerson: all.byPerson && one.byPerson,
      files: { ...one.files, ...all.files, ...Object.fromEntries(differing.map(([key]) => [key, 'differs'])) },
    };
  }, undefined);
}

export interface ChildState {
  scope: string;
  /** Of its inputs. A child that was given other inputs is not the same child. */
  digest: string;
  /** The parent's visit and attempt that last started or resumed it. */
  visit: number;
  attempt: number;
  /** The digest of its item, in a fan-out or a task list. */
  item?: string;
  /** The parent's clock when it first started, and when it last started or resumed. */
  startedAt: number;
  resumedAt: number;
  /** Absent while it runs. */
  ending?: ChildEnding;
}

/** A turn that its first choice did not serve, until it has an accepted reply. */
export interface Detour {
  candidate: number;
  /** The candidates who have refused it since it started, or last waited. */
  refusals: { candidate: number; outage?: Outage; error?: string }[];
  /** Where each candidate left off. */
  conversations: Record<number, Conversation>;
  usedTools?: true;
  /** Its quota waits, and when the first began. */
  waits: number;
  waitingSince?: number;
}

export interface NodeState {
  status: NodeStatus;
  visit: number;
  attempt: number;
  /** Retries used since the node last got anywhere. */
  retries: number;
  /** An attempt has failed, and the next has yet to start. */
  retryDue?: true;
  /** When its latest attempt started. */
  startedAt?: number;
  /** Why this visit was opened, unless it is the first. */
  why?: ResetReason;
  /** Of the latest visit that ended. */
  output?: Value;
  summary?: Value;
  review?: Value;
  error?: string;
  afterFailure?: true;
  exhausted?: true;
  /** The output of the last visit that succeeded, before this one. */
  previous?: Value;
  /** It did not finish because its run was stopped, and not for a reason of its own. */
  cut?: true;
  /** For each loop group around it, its output when that group last began another round. */
  lastRounds?: Map<string, Value | undefined>;

  /** Readings of the scope's clock, to tell whether an approval has outlived what it approved. */
  changedAt: number;
  endedAt: number;
  editedAt?: number;
  /** What `editedAt` was when the node last ended. */
  editedAtEnd?: number;
  /** Each time that a setting which it takes from the top of a file has changed. */
  inheritedAnewAt?: number[];
  question?: Question;
  /** Set while its latest answer is an approval. For a node with children, it is theirs. */
  approval?: Approval;
  /** Why it is being asked again. */
  changed?: string[];

  /** The node is irreversible and has started. */
  began?: true;
  /** The same for the nodes of its children: their addresses, by the child's index. */
  beganBelow?: Map<number, string[]>;
  /** The addresses of both, from before the file last had the node repeated. */
  beganEarlier?: string[];
  children?: Map<number, ChildState>;
  /** How many children it needs, and whether all of them had all their gates and questions answered when it ended. */
  childCount?: number;
  childrenAnswered?: boolean;
  /** By index, the items of children in which something irreversible has ever started: theirs and those below them. */
  begunItems?: Map<number, ChildItems>;

  workspace?: WorkspaceState;
  memory?: NodeMemoryState;

  /** Questions and turns that are over. It makes each ticket distinct. */
  asked: number;
  open?: OpenWait;
  /** When its own wait began. It outlasts an interruption, so that a resume does not start the wait again. */
  waitingSince?: number;
  /** The latest answer to its gate, until the next iteration has used it. */
  answer?: { approved: boolean; text?: Value };
  rejections: number;
  rejection?: Value;
  /** Its prompt is to be followed by the rejection. */
  quotesRejection?: true;
  reworkDue?: true;

  /** What its turns have cost, over its iterations, re-asks and retries. */
  costUsd?: number;
  /** Who took its latest turn. */
  servedBy?: { provider: string; model: string | null };
  conversation?: Conversation;
  /** The conversation in which its last turn failed. A retry or a resume goes on from there. */
  unfinished?: Conversation;
  detour?: Detour;
  reasks?: { count: number; problem: string; reply?: Value };

  /** The last iteration that ended. */
  iteration?: { number: number; output: Value; finished: boolean };
  /** The end of what its `until_bash` printed, if it failed when it last ran. */
  failedCheck?: string;
  /** A loop group's round, and whether that round's end has been tested. */
  round: number;
  tested?: true;
  /** A review's runs since it last approved. */
  reviews: number;
}

export interface TaskList {
  items: Value;
  count: number;
  /** The tasks before this index are complete. */
  done: number;
  /** Later tasks that children have completed, with their outputs. */
  completed: Map<number, Value | undefined>;
  /** What those children did in worktrees of their own, which is merged once all are complete. */
  asides?: Map<number, Aside>;
}

export interface FlowState {
  /** The step that is active or comes next. */
  at?: string;
  /** That step has started, and has not led on. */
  entered: boolean;
  steps: number;
  /** The step to go back to, once the gate that the flow has turned aside to is approved. */
  returnTo?: string;
  /** The gate that has sent the work back, until it asks again. */
  rejectedBy?: string;
  /** The clock when `--from` last moved the flow, and when each variable and the current task last changed. */
  jumpedAt: number;
  variablesSetAt: Map<string, number>;
  taskSetAt: number;
  variables: Map<string, Value>;
  lists: Map<string, TaskList>;
  latestList?: string;
  task?: { list: string; items: Value; index: number };
  lastOutput?: Value;
  inlineConversation?: Conversation;
  lastConversation?: Conversation;
}

/** One workflow's part of a run: the root, or a child. */
export interface ScopeState {
  scope: string;
  shape: 'graph' | 'flow';
  call?: string;
  inputs: Record<string, Value>;
  arguments: Value;
  stopping?: RunEnding;
  ending?: RunEnding;
  /** Counts the events applied. */
  clock: number;
  /** The clock at the latest resume, and when one last brought new inputs. */
  resumedAt: number;
  inputsChangedAt: number;
  /** The clock when the run was forked. No approval from before then stands. */
  forkedAt?: number;
  workspace: ScopeWorkspace;
  hash: string;
  digests: Map<string, string | undefined>;
  inherited?: Inherited;
  fromParent?: FromParent;
  /** Some node has failed. It spares each gate a search for one. */
  hasFailures?: true;
  choices: Choices;
  nodes: Map<string, NodeState>;
  convergeRound: number;
  flow: FlowState;
  /** Children included. */
  spent: { turns: number; costUsd: number };
}

export interface RunState {
  /** A child that succeeded is dropped once its parent has its result. */
  scopes: Map<string, ScopeState>;
  paused: boolean;
  /** How many replies of each `--answers` list have been used. */
  answersUsed: Map<string, number>;
  /** When the run last stopped waiting for a person or a host agent. */
  answeredAt: number;
  /** How many have come, those that no wait has used by their numbers, and the number that each `id` was given. */
  signals: { count: number; unused: Map<number, Signal>; ids: Map<string, number> };
}

export function emptyRun(): RunState {
  const signals = { count: 0, unused: new Map(), ids: new Map() };
  return { scopes: new Map(), paused: false, answersUsed: new Map(), answeredAt: 0, signals };
}

export function nodeState(state: ScopeState, id: string): NodeState {
  let node = state.nodes.get(id);
  if (!node) {
    const visit = state.shape === 'graph' ? 1 : 0;
    node = {
      status: 'pending',
      visit,
      attempt: 0,
      retries: 0,
      changedAt: 0,
      endedAt: 0,
      asked: 0,
      rejections: 0,
      round: 1,
      reviews: 0,
    };
    state.nodes.set(id, node);
  }
  return node;
}

export function isSettled(status: NodeStatus): boolean {
  return status !== 'pending' && status !== 'running';
}
