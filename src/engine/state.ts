// A run's state, which is only ever changed by applying an event; see apply.ts.
import type { ChildEnding, Choices, Conversation, NodeStatus, ResetReason, RunEnding } from './events.ts';
import type { Value } from './value.ts';

export interface ChildState {
  scope: string;
  /** Of its inputs. A child that was given other inputs is not the same child. */
  digest: string;
  /** The parent's visit and attempt that last started or resumed it. */
  visit: number;
  attempt: number;
  /** Absent while it runs. */
  ending?: ChildEnding;
}

export interface NodeState {
  status: NodeStatus;
  visit: number;
  attempt: number;
  /** Retries used since the node last got anywhere. */
  retries: number;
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
  editedAt?: number;
  approvedAt?: number;

  /** The node is irreversible and has started. */
  began?: true;
  /** The same for the nodes of its children: their addresses, by the child's index. */
  beganBelow?: Map<number, string[]>;
  /** The addresses of both, from before the file last had the node repeated. */
  beganEarlier?: string[];
  children?: Map<number, ChildState>;

  /** Questions and turns that are over. It makes each ticket distinct. */
  asked: number;
  open?: { ticket: string; kind: 'gate' | 'step' };
  /** The latest answer to its gate, until the next iteration has used it. */
  answer?: { approved: boolean; text?: Value };
  rejections: number;
  rejection?: Value;
  reworkDue?: true;

  /** What its turns have cost, over its iterations, re-asks and retries. */
  costUsd?: number;
  conversation?: Conversation;
  /** The conversation in which its last turn failed. A retry or a resume goes on from there. */
  unfinished?: Conversation;
  reasks?: { count: number; problem: string; reply?: Value };

  /** The last iteration that ended. */
  iteration?: { number: number; output: Value; finished: boolean };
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
}

export interface FlowState {
  /** The step that is active or comes next. */
  at?: string;
  /** That step has started, and has not led on. */
  entered: boolean;
  steps: number;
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
  digests: Map<string, string | undefined>;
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
}

export function emptyRun(): RunState {
  return { scopes: new Map(), paused: false, answersUsed: new Map() };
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
