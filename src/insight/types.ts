// What `explain`, `diff`, `stats` and `test` give. These shapes are public: add fields freely, never rename or remove one.

import type { Comparison, NodeStatus, RunStatus, Usage } from '../engine/events.ts';
import type { Json } from '../expression/types.ts';
import type { Patch } from '../record/changes.ts';
import type { Recall } from '../record/memory.ts';
import type { Diagnostic } from '../workflow/source.ts';

/** One link of a chain of causes. The entries one deeper that follow it are its own causes. */
export interface Cause {
  depth: number;
  scope: string;
  /** Null when it is about a whole run: the root, or the child at `scope`. */
  node: string | null;
  visit: number | null;
  status: NodeStatus;
  /** Whole sentences, which name what they are about. */
  text: string;
  compared?: Comparison[];
  /** The end of its stderr, or the start of the output or summary that mattered. */
  detail?: string;
  /** Nothing further back caused it. */
  root: boolean;
}

export interface NodeSpending {
  scope: string;
  node: string;
  name: string;
  kind: string;
  /** Over all its visits. For a node with children or members, theirs is included. */
  ms: number;
  visits: number;
  turns: number;
  usage: Usage;
  onCriticalPath: boolean;
}

export interface Spending {
  wallMs: number;
  criticalPathMs: number;
  criticalPath: string[];
  /** Spent at gates, at every level. */
  waitedMs: number;
  usage: Usage;
  /** The slowest and the dearest, slowest first, children's nodes included. */
  nodes: NodeSpending[];
}

export interface NextStep {
  why: string;
  /** The arguments of a `tramline` command. */
  command: string[];
}

export interface NodeRecall extends Recall {
  scope: string;
  node: string;
  visit: number;
}

export interface Explanation {
  run: string;
  workflow: string;
  /** The whole run's. */
  status: RunStatus;
  scope: string;
  node: string | null;
  /** The first is what was asked about. */
  causes: Cause[];
  /** Causes left out of a very long list. The roots are kept first. */
  omitted: number;
  spending: Spending;
  /** What the node was given from the memory. For a run, the first 20 of its nodes that asked. */
  recalls: NodeRecall[];
  next: NextStep[];
}

/** A fact of the first run, and the same fact of the second. */
export interface Pair<Value> {
  a: Value;
  b: Value;
}

export interface NodeDiff {
  /** Its id, after its child's address if it is in one. */
  node: string;
  /** Empty when only time and cost differ. */
  changed: ('status' | 'visits' | 'model' | 'prompt' | 'output' | 'error')[];
  /** Null in a run that does not have it. */
  status: Pair<NodeStatus | null>;
  visits: Pair<number>;
  model: Pair<string | null>;
  ms: Pair<number>;
  costUsd: Pair<number | null>;
  /** These three are the hunks of a unified diff, and null where nothing changed. */
  prompt: string | null;
  output: string | null;
  error: string | null;
}

export interface RunDiff {
  run: Pair<string>;
  workflow: Pair<string>;
  status: Pair<RunStatus>;
  definitionHash: Pair<string>;
  wallMs: Pair<number>;
  usage: Pair<Usage>;
  /** The files that differ: the workflow's own, and those that it includes or starts. */
  definition: { file: string; patch: string }[];
  /** The inputs that differ. One that was not given is null. */
  inputs: ({ name: string } & Pair<Json>)[];
  arguments: Pair<string> | null;
  output: string | null;
  nodes: NodeDiff[];
  /** From the files that the first run left to those of the second. Null unless both have checkpoints. */
  files?: Patch | null;
}

/** Of the runs, or of one node's part in them, that have ended. A figure is null when there is nothing to count. */
export interface Figures {
  succeeded: number;
  failed: number;
  cancelled: number;
  /** From 0 to 1. */
  successRate: number | null;
  medianMs: number | null;
  p95Ms: number | null;
  /** Over those that reported a cost. */
  meanCostUsd: number | null;
  totalCostUsd: number | null;
}

export interface NodeStats extends Figures {
  /** A child's node follows the node that starts it, as in `each/send`. */
  node: string;
  skipped: number;
}

export interface DefinitionStats extends Figures {
  definitionHash: string;
  /** Covers its children, includes, commands, scripts and instructions. Null if it has none. */
  filesHash: string | null;
  /** Each as `provider/model`. */
  models: string[];
  /** These runs used `--answers`. */
  scripted: boolean;
  /** These are the files as they are now. */
  current: boolean;
  /** Those that have not ended included. */
  runs: number;
  firstRunAt: string;
  lastRunAt: string;
  nodes: NodeStats[];
}

export interface Stats extends Figures {
  workflow: string;
  runs: number;
  /** There are older runs than the limit took in. */
  truncated: boolean;
  /** The one that was run most recently comes first. */
  definitions: DefinitionStats[];
}

export interface Mismatch {
  /** `status`, `output`, `error`, `nodes.<id>`, `outputs.<id>` or `prompts.<id>`. */
  what: string;
  expected: Json;
  actual: Json;
  /** The error or the reason behind the actual value. */
  why?: string;
  /** The hunks of a unified diff, for text of several lines. */
  patch?: string;
  line: number;
  column: number;
}

export interface CaseResult {
  name: string;
  ok: boolean;
  status: RunStatus;
  mismatches: Mismatch[];
  /** What the case left unsaid, such as a command that had no stub. */
  notes: string[];
}

/** What no case reached, in a workflow that was tested or in a child of one. */
export interface Coverage {
  workflow: string;
  file: string;
  nodes: number;
  branches: number;
  unreachedNodes: string[];
  /** `branch` is a transition's label, `when true`, `when false` or `rejected`. */
  unreachedBranches: { node: string; branch: string }[];
}

export interface TestReport {
  ok: boolean;
  passed: number;
  failed: number;
  files: { file: string; workflow: string; cases: CaseResult[] }[];
  coverage: Coverage[];
  /** Warnings about the test files. */
  diagnostics: Diagnostic[];
}

export interface WrittenCase {
  file: string;
  name: string;
}
