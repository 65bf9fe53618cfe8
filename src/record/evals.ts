// An evaluation as every surface shows it. These shapes are public: add fields freely, never rename or remove one.
import type { Diagnostic } from '../workflow/source.ts';

/** The label that marks a run as part of an evaluation. Its value is the evaluation's id. */
export const EVAL_LABEL = 'eval';

export type Verdict = 'better' | 'worse' | 'unclear';

export interface TrialResult {
  variant: string;
  case: string;
  /** Counting from 1. */
  repeat: number;
  run: string;
  /** An `error` could not be graded, and counts neither way. */
  outcome: 'pass' | 'fail' | 'error';
  why?: string;
  /** As served. */
  models: string[];
  /** Null if no agent reported one. */
  costUsd: number | null;
  wallMs: number;
  judge?: { run: string; costUsd: number | null };
}

export interface Tally {
  /** Those that have finished, errors included. */
  trials: number;
  passed: number;
  errors: number;
  /** Of the trials that were graded. Null if none was. */
  passRate: number | null;
  /** The 95% Wilson interval. */
  interval: [low: number, high: number];
  /** Summed over the trials, without their judges. */
  costUsd: number | null;
  wallMs: number;
}

export interface CaseReport extends Tally {
  name: string;
  /** The commit that its trials started from. */
  checkout: string;
  results: TrialResult[];
}

export interface VariantSummary extends Tally {
  name: string;
  workflow: string;
  definitionHash: string;
  /** Covers the workflows, commands, scripts and instruction files that it names. Null if it names none. */
  filesHash: string | null;
  /** The commit that its `ref` stood for. */
  ref?: string;
  models: string[];
  /** Null for the baseline. */
  verdict: Verdict | null;
  /** Two-sided, from the exact test against the baseline. */
  pValue: number | null;
  /** The cases whose pass rate differs from the baseline's. */
  moved: { name: string; from: number; to: number }[];
}

export interface VariantReport extends VariantSummary {
  cases: CaseReport[];
}

export interface EvalSummary {
  id: string;
  file: string;
  workflow: string;
  project: string;
  startedAt: string;
  /** One that is `stopped` has trials left, and can be resumed. */
  status: 'running' | 'stopped' | 'finished';
  /** How many trials it has in all. */
  planned: number;
  /** Judges included. */
  costUsd: number | null;
  variants: VariantSummary[];
}

export interface EvalReport extends EvalSummary {
  variants: VariantReport[];
}

export interface EvalRunOptions {
  /** How many trials run at once. The default is 4. */
  parallel?: number;
  /** No trial starts once the evaluation, with what it cost before a resume, has cost this much. */
  maxCostUsd?: number;
  /** Refuse a draft, and take only a workflow's name, not a path. */
  publishedOnly?: boolean;
  onTrial?(result: TrialResult): void;
}

export interface EvalStartOptions extends EvalRunOptions {
  /** In place of the file's `repeat`. */
  repeat?: number;
}

/** An evaluation that has passed every check, and whose trials are running in this process. */
export interface EvalHandle {
  id: string;
  planned: number;
  /** The trials that were finished already. */
  done: number;
  warnings: Diagnostic[];
  /** Resolves when no trial is running or will start. Closing the API stops the evaluation, which can be resumed. */
  finished(): Promise<EvalReport>;
}

/** An `id` may be a unique prefix, or `last`. */
export interface Evals {
  /** `target` is an evaluation file, or a workflow that has one beside it. A bad file is refused before any trial. */
  start(target: string, options?: EvalStartOptions): Promise<EvalHandle>;
  /** Runs the trials that are left, with the definitions and the cases as they were at the start. */
  resume(id: string, options?: EvalRunOptions): Promise<EvalHandle>;
  report(id: string): Promise<EvalReport>;
  /** This project's, newest first. */
  list(filter?: { workflow?: string }): Promise<EvalSummary[]>;
  /** Adds a run as a case to an evaluation file: by default the one beside its workflow. */
  writeCase(run: string, file?: string): Promise<{ file: string; name: string }>;
}
