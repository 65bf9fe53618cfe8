// What graphs and flows have in common, compiled.
import type { Json, JsonObject, Template } from '../../expression/types.ts';

/** Keys and indexes that lead to a place in a parsed document. */
export type DocumentPath = (string | number)[];

/** Where something was written. It becomes a line and a column only when a diagnostic needs one. */
export interface Site {
  file: string;
  path: DocumentPath;
}

export type Dialect = 'native' | 'keelson' | 'archon';
export type Shape = 'graph' | 'flow';

export interface InputDeclaration {
  required: boolean;
  default?: Json;
  description?: string;
  type?: 'string' | 'number' | 'integer' | 'boolean' | 'array' | 'object';
  enum?: Json[];
}

/** A `model` or a `provider` that is known only when the node runs. `isDefault` is the workflow's own. */
export interface AgentMarker {
  key: 'model' | 'provider';
  isDefault?: true;
  template: Template;
}

/** What a sandbox allows besides the node's own folders and its provider. The paths are as written. */
export interface Sandbox {
  network: string[];
  write: string[];
  read: string[];
}

/** What a node or step itself says. `confinement.ts` works out what it ends up with. */
export interface Confined {
  sandbox?: Sandbox | false;
  secrets?: string[];
}

/** A worktree for one node, or for each of its children. */
export interface OwnWorktree {
  /** Otherwise its changes are kept aside. */
  merge: boolean;
  keepsBranch?: true;
}

/** Who takes a turn that the one before could not. With no `provider`, it is the first choice's. */
export interface Fallback {
  provider?: string;
  model?: string;
}

export type OnQuota = 'fail' | 'wait';

export interface RecallLimits {
  maxItems?: number;
  recencyDays?: number;
  /** Entries that nobody has reviewed are given too. */
  pending?: boolean;
}

export interface Recall {
  query: Template;
  limits: RecallLimits;
}

export interface WritebackTerms<Text> {
  /** The key that it was written under. */
  under: 'writeback' | 'notebook';
  entryType: string;
  summary: Text;
  content: Text;
  sourceRefs: { kind: string; uri: Text; title?: string; sourceTimestamp?: string }[];
  confidence?: number;
  staleAfterDays?: number;
}

export interface Writeback extends WritebackTerms<Template> {
  on: 'success' | 'always';
}

export interface NodeMemory {
  recall?: Recall;
  writebacks: Writeback[];
}

/** What a node or step says about its agent. The workflow's own defaults are not merged in. */
export interface AgentLimits {
  provider?: string;
  model?: string;
  modelByProvider?: Record<string, string>;
  effort?: string;
  fallback?: Fallback[];
  onQuota?: OnQuota;
  systemPrompt?: string;
  allowedTools?: string[];
  deniedTools?: string[];
  idleTimeoutMs?: number;
  maxCostUsd?: number;
  /** Path of a file of MCP servers, as written. */
  mcp?: string;
  hooks?: Json;
  skills?: string[];
  agents?: Json;
  thinking?: Json;
  settingSources?: string[];
  markers?: AgentMarker[];
  /** The turn fails unless each of these has been called with success. */
  requiredTools?: string[];
  failsOnToolError?: boolean;
  /** Nothing may replace the provider that the file names. */
  providerRequired?: boolean;
  /** Its `model` may be an alias from Archon's config. */
  takesAliases?: true;
  /** With no `allowedTools`, it has its provider's other tools too. `named` are those that its prompt asks for. */
  allTools?: { named: string[] };
}

export interface AgentSettings {
  limits: AgentLimits;
  /** Nodes whose conversation this one continues, nearest first; the first that has one wins. Absent means fresh. */
  continues?: string[];
  /** The schema that shapes the request. What is checked is `outputSchema`. */
  requestSchema?: JsonObject;
}

export interface WorkflowBase {
  name: string;
  description: string;
  file: string;
  /** For finding the file's commands and scripts, and for messages. The engine never reads it. */
  dialect: Dialect;
  hash: string;
  status: 'draft' | 'published';
  tags: string[];
  /** Absent when the file declares none, and then any input is accepted. */
  inputs?: Record<string, InputDeclaration>;
  provider?: string;
  model?: string;
  effort?: string;
  fallback?: Fallback[];
  onQuota?: OnQuota;
  /** A node's own limit that its provider cannot enforce warns, and does not refuse the run. */
  lenientLimits: boolean;
  maxCostUsd?: number;
  maxAgentTurns: number;
  /** `if-repository` is a dialect's default: a worktree in a git repository, in place elsewhere. */
  worktree: { enabled: boolean | 'if-repository'; branch?: string; base?: string; copy?: string[]; setup?: string };
  /** Absent leaves it to whether the run has an agent or a worktree. */
  checkpoints?: boolean;
  requiresProject: boolean;
  sandbox?: Sandbox | false;
  locking?: 'exclusive' | 'shared';
  snapshot?: string;
  /** The default for its shell source, which the loader has already applied. */
  errexit?: boolean;
}

/** What a `wait` waits for. `Command` is how its shape holds shell source. */
export interface Wait<Command> {
  on: { forMs: number } | { until: Template } | { event: string } | { check: Command; everyMs: number };
  /** After this long it succeeds as `expired`. */
  deadlineMs?: number;
}

export interface Option {
  id: string;
  label: string;
  /** Archon's `value`, as JSON text. It joins the output when this option alone is chosen. */
  value?: string;
}

/** What a person is asked, for an approval or an answer. */
export interface Asking {
  message: Template;
  viaPerson: boolean;
  answerWithinMs?: number;
}

export interface Question extends Asking {
  /** Absent for free text. `from` is read when the question opens. */
  options?: { list: Option[] } | { from: Template };
  multiple?: boolean;
  /** The option that is taken when nobody answers in time. */
  default?: string;
}

export interface Retry {
  /** Attempts after the first. */
  maxAttempts: number;
  delayMs: number;
  onError: 'transient' | 'all';
}

/** How a node or step starts a child. A template that is exactly one reference keeps its value's type. */
export interface ChildCall {
  /** A key of `Program.children`. */
  workflow: string;
  inputs: Record<string, Template>;
  /** Inputs given as a literal that is not text. */
  literals?: JsonObject;
  arguments?: Template;
}
