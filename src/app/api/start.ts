// What starts a run or takes one up again, and the handle that it gives.
import type { Drive, Json } from '../../record/record.ts';
import type { Dialect } from '../../workflow/model.ts';
import type { Diagnostic } from '../../workflow/source.ts';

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
