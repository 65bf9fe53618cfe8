// The journal's format. A release reads every event that an earlier one wrote: add fields, never change one.

import type { Shape } from '../workflow/model.ts';
import type {
  AgentSession,
  Briefing,
  ChildEnding,
  Choices,
  Comparison,
  Conversation,
  FileDigests,
  FromParent,
  HostTask,
  Inherited,
  Key,
  NextTry,
  NodeEnding,
  Outage,
  OutlineNode,
  RunEnding,
  Usage,
  Via,
} from './event-parts.ts';
import type { MemoryFact } from './memory/types.ts';
import type { Value } from './value.ts';
import type { Ask, Signal, WaitFact } from './waits/types.ts';
import type { WorkspaceFact } from './workspace/types.ts';

export type * from './event-parts.ts';

export type RunFact =
  | WorkspaceFact
  /** The events before this one are those of the run `run`. */
  | { type: 'run.forked'; run: string; from: string }
  | {
      type: 'run.started';
      workflow: string;
      /** For a child, the name that its parent called it by. */
      call?: string;
      shape: Shape;
      hash: string;
      outline: OutlineNode[];
      inherited?: Inherited;
      inputs: Record<string, Value>;
      arguments: Value;
      consent?: Choices;
      fromParent?: FromParent;
    }
  | {
      type: 'run.resumed';
      hash: string;
      outline: OutlineNode[];
      inherited?: Inherited;
      consent: Choices;
      fromParent?: FromParent;
      from?: string;
      /** Those of the inputs that the file has declared since. */
      defaults?: Record<string, Value>;
    }
  /** `timed` says that a time is pending, other than a gate's timeout. The first release left it out. */
  | { type: 'run.paused'; timed?: boolean }
  | ({ type: 'signal.received' } & Signal)
  | { type: 'run.continued' }
  | ({ type: 'run.stopping' } & RunEnding)
  | ({ type: 'run.ended' } & RunEnding)
  | { type: 'run.notice'; message: string };

export type ResetReason =
  'resume' | 'from' | 'always_run' | 'collector' | 'recheck' | 'stale' | 'round' | 'converge' | 'exhausted' | 'rework';

export type NodeFact =
  | MemoryFact
  | WorkspaceFact
  | { type: 'node.started'; kind: string; name?: string; irreversible?: true; compared?: Comparison[] }
  | { type: 'node.retrying'; error: string; delayMs: number }
  | ({ type: 'node.ended'; kind: string; name?: string } & NodeEnding)
  /** Opens a new visit of a graph's node. With `keep`, its iterations and finished children carry over.
   * `group` is the loop group whose round has ended. */
  | {
      type: 'node.reset';
      kind: string;
      why: ResetReason;
      keep?: true;
      round?: number;
      group?: string;
      rejection?: Value;
      /** No repeated prompt reads the rejection, so it is added to each. */
      quoted?: true;
    }
  /** An `inherited` turn was taken by the run that this one was forked from. */
  | {
      type: 'turn.started';
      inherited?: true;
      /** It goes on after an outage, and was counted when it first started. */
      again?: true;
    }
  | { type: 'turn.prompted'; prompt: Value; provider: string }
  | {
      type: 'turn.ended';
      provider: string;
      model: string | null;
      usage: Usage;
      /** Beside an `error`, it is what the next attempt continues. */
      conversation?: Conversation;
      agentSession?: AgentSession;
      outage?: Outage;
      /** Absent for the first choice, and 1 for the first fallback. */
      candidate?: number;
      next?: NextTry;
      usedTools?: true;
      /** The conversation is the one that a flow's inline steps share. */
      inline?: true;
      reply?: Value;
      error?: string;
      /** Why the reply was not accepted. The agent is asked again, twice at most. */
      mismatch?: string;
      /** The list of `--answers` that the reply came from. */
      answer?: string;
    }
  | { type: 'step.offered'; ticket: string; offer: HostTask }
  /** The first release wrote no briefing. */
  | ({
      type: 'gate.opened';
      ticket: string;
      message: Value;
      viaPerson: boolean;
      /** No answer is taken from this time on. */
      until?: number;
      /** Set for a question, which approves nothing. */
      ask?: Ask;
      files?: FileDigests;
    } & Partial<Briefing>)
  /** The gate's approval no longer stands. A flow turns aside to ask it, and then goes back to the step `returnTo`. */
  | { type: 'gate.outdated'; changed: string[]; returnTo?: string }
  | { type: 'gate.answered'; ticket: string; approved: boolean; text?: Value; via: Via; by?: string }
  | { type: 'ask.answered'; ticket: string; chosen: string[]; text?: Value; via: Via; by?: string }
  | WaitFact
  /** `error` is the end of what a failed `until_bash` printed. */
  | { type: 'loop.iterated'; iteration: number; output: Value; finished: boolean; error?: string }
  | { type: 'loop.repeated'; round: number }
  /** `index` stays with an `item` (its digest) when the list changes. `of` is how many children the node needs. */
  | {
      type: 'child.started';
      index: number;
      child: string;
      workflow: string;
      digest: string;
      item?: string;
      of?: number;
    }
  /** `list` is the task list that the child worked on, and `position` its task's place there, if that is not `index`. */
  | ({ type: 'child.ended'; index: number; child: string; list?: string; position?: number } & ChildEnding)
  /** Streamed text: here if it is short, else `length` bytes at `offset` of a file in the run's folder. */
  | ({ type: 'node.output'; stream: 'stdout' | 'stderr' | 'reply' } & (
      | { text: string }
      | { file: string; offset: number; length: number }
    ))
  /** `call` pairs a call with its end. */
  | { type: 'tool.called'; tool: string; input: Value; call?: string }
  | { type: 'tool.ended'; tool: string; call: string; output: Value; failed?: true }
  /** The model asked for a call that it was not allowed to make. */
  | { type: 'tool.denied'; tool: string; input: Value }
  /** The node's sandbox kept it from `host`, which has its port. */
  | { type: 'host.refused'; host: string }
  | {
      type: 'node.notice';
      message: string;
      /** Its turn waits in the provider's queue, until `turn.prompted`. */
      queued?: true;
    };

/** `at` is in milliseconds since the epoch. */
export type RunEvent = RunFact & { at: number; scope: string };
export type NodeEvent = NodeFact & Key & { at: number };
export type Event = RunEvent | NodeEvent;
export type JournalEvent = Event & { seq: number };

/** The event of one type. */
export type Fact<Type extends Event['type']> = Extract<Event, { type: Type }>;
