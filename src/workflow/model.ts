// The compiled form of a workflow: plain JSON, private to the package and never stored.
import type { Condition, Json, JsonObject, Template } from '../expression/types.ts';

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
interface Confined {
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

interface WorkflowBase {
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

// Graphs

export type TriggerRule = 'all_success' | 'one_success' | 'none_failed_min_one_success' | 'all_done';

export interface Retry {
  /** Attempts after the first. */
  maxAttempts: number;
  delayMs: number;
  onError: 'transient' | 'all';
}

/** A variable that the loader made for a shell body or a script, such as a rewritten reference. */
export interface ShellVariable {
  name: string;
  value: Template;
  /** The body evaluates it as arithmetic, so anything but an integer fails the node. */
  integer?: true;
}

export interface ShellBody {
  source: string;
  /** The outputs that the source names, as `TRAMLINE_NODE_<name>_OUTPUT` or its `_FILE`, under either prefix. */
  outputs: { name: string; node: string }[];
  /** Always delivered. One too large to export reaches bash unexported, and a script as the file `<name>_FILE`. */
  variables: ShellVariable[];
  /** Each input is also the variable `INPUTS_<NAME>`. */
  upperInputs?: true;
  /** It is told how each ancestor ended, as `KEELSON_NODE_<name>_STATE`, `_ERROR`, `_PROVIDER` and `_MODEL`. */
  seesEndings?: true;
  /** It runs under `set -e` and `pipefail`. */
  errexit?: boolean;
}

interface NodeBase extends Confined {
  /** Unique in the compiled graph: a member of a group is `<group>__<id>`. */
  id: string;
  /** The id as written. */
  localId: string;
  site: Site;
  /** Changes when the node's own text does, or that of a child workflow that it names. */
  digest: string;
  /** The group that this node is a member of. A member waits for its group to start. */
  parent?: string;
  dependsOn: string[];
  triggerRule: TriggerRule;
  when?: Condition;
  /** Defaults are applied: absent means no limit. */
  timeoutMs?: number;
  /** Defaults are applied: absent means one attempt. */
  retry?: Retry;
  alwaysRun?: true;
  /** It fails if it changes the run's files. */
  readOnly?: true;
  worktree?: OwnWorktree;
  memory?: NodeMemory;
  irreversible?: true;
  /** `{}` means that the output only has to be JSON. */
  outputSchema?: JsonObject;
  cwd?: Template;
  env?: Record<string, Template>;
  /** On a member of an include: the inputs that its processes see in place of the run's. */
  inputs?: Record<string, Template>;
  /** On a member of an include whose file is in another dialect than the graph's. */
  dialect?: Dialect;
  /** Beside `dialect`: what stands in for the graph's `rescuedBy`. */
  rescuedBy?: TriggerRule[];
}

/** A prompt in the file, or the name of a command file that is read when the node runs. */
export type PromptSource = { text: Template } | { command: string; with?: Record<string, Template> };

export interface PromptNode extends NodeBase {
  kind: 'prompt' | 'command';
  prompt: PromptSource;
  agent: AgentSettings;
}

/** When a repetition is finished. One of the two tests is enough. */
export interface Until {
  signal?: string;
  bash?: ShellBody;
  maxIterations: number;
  /** Present on an interactive loop, which asks a person after each iteration. */
  gateMessage?: Template;
  /** An interactive loop finishes without asking once a test passes, and so is no gate. */
  finishesUnasked?: true;
  /** The tags of its signal are taken out of each iteration's output. */
  stripsSignal?: true;
}

export interface LoopNode extends NodeBase {
  kind: 'loop';
  prompt: PromptSource;
  until: Until;
  freshContext: boolean;
  agent: AgentSettings;
}

export interface BashNode extends NodeBase {
  kind: 'bash';
  body: ShellBody;
}

export interface ScriptNode extends NodeBase {
  kind: 'script';
  runtime: 'node' | 'bun' | 'uv';
  deps: string[];
  /** With `name`, the source is empty here and is read from `scripts/` when the node runs. */
  body: ShellBody;
  name?: string;
}

export interface WaitNode extends NodeBase {
  kind: 'wait';
  wait: Wait<ShellBody>;
}

export interface AskNode extends NodeBase, Question {
  kind: 'ask';
}

export interface ApprovalNode extends NodeBase, Asking {
  kind: 'approval';
  onReject?: { maxAttempts: number } & ({ prompt: Template; agent: AgentSettings } | { rerun: string });
}

export interface CancelNode extends NodeBase {
  kind: 'cancel';
  reason: Template;
  scope: 'run' | 'branch';
}

/** Merges the changes that the node `from` kept aside: all of them, or those of one item. */
export interface ApplyNode extends NodeBase {
  kind: 'apply';
  from: string;
  item?: Template;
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

export interface WorkflowNode extends NodeBase {
  kind: 'workflow';
  call: ChildCall;
  /** A literal list is compiled to its JSON text. */
  fanOut?: { items: Template; as?: string; maxParallel: number; join: 'all_success' | 'all_done' };
}

/** An `include` or a `loop_group`. Its members are nodes of the same graph, with this one as their `parent`. */
export interface GroupNode extends NodeBase {
  kind: 'include' | 'loop_group';
  /** Direct members only. */
  members: string[];
  /** The member whose output is the group's. */
  returns: string;
  /** Present on a loop group. */
  until?: Until;
  /** The top-level `sandbox` of the file that is included. */
  includedSandbox?: Sandbox | false;
}

export type GraphNode =
  | PromptNode
  | LoopNode
  | BashNode
  | ScriptNode
  | ApprovalNode
  | AskNode
  | WaitNode
  | CancelNode
  | ApplyNode
  | WorkflowNode
  | GroupNode;

export interface Graph extends WorkflowBase {
  shape: 'graph';
  /** In file order, each group before its members. */
  nodes: GraphNode[];
  scheduling: 'eager' | 'layered';
  maxParallel: number;
  returns?: string;
  /** A failure is rescued by a direct dependant that succeeded under one of these rules. */
  rescuedBy: TriggerRule[];
  /** `check` is the node that the file calls `gate`: the rounds end when it succeeds. */
  converge?: { check: string; maxRounds: number; onExhaust: 'fail' | 'approval' };
}

// Flows

export interface Transition {
  /** Made up by the loader where the file gives none. */
  id: string;
  to: string;
  /** The engine's own labels (FAILURE, APPROVED, REVISE, HAS_TASK, EMPTY, a gate's REJECTED) are compiled to upper case. */
  label?: string;
}

interface StepBase extends Confined {
  id: string;
  name: string;
  site: Site;
  /** Changes when the step's own text or its transitions do, or a child workflow that it names. */
  digest: string;
  transitions: Transition[];
  worktree?: OwnWorktree;
  memory?: NodeMemory;
  irreversible?: true;
}

export type Isolation = 'subagent' | 'inline';

interface AgentStepBase extends StepBase {
  prompt: Template;
  isolation: Isolation;
  instructionFiles: string[];
  limits: AgentLimits;
  /** From `context`, where given: the steps whose conversation to continue, `latest` for `shared`, `[]` for `fresh`. */
  continues?: string[] | 'latest';
  outputSchema?: JsonObject;
  timeoutMs?: number;
  retry?: Retry;
}

export interface InstructionStep extends AgentStepBase {
  type: 'instruction';
}

export interface DecisionBranch {
  label: string;
  transitionId: string;
  isDefault: boolean;
}

export interface DecisionStep extends AgentStepBase {
  type: 'decision';
  branches: DecisionBranch[];
  allowSummaryFallback: boolean;
}

export interface ReviewStep extends AgentStepBase {
  type: 'review';
  /** The one step that leads in. */
  reviews: string;
  maxIterations: number;
}

export interface ShellSettings {
  expectedExitCodes: number[];
  timeoutMs?: number;
  captureStdout: boolean;
  stdoutMaxBytes: number;
  stderrMaxBytes: number;
  verifyHash: boolean;
}

export interface ShellStep extends StepBase, ShellSettings {
  type: 'shell';
  /** Every reference has `quote`, but for a raw one. */
  command: Template;
  isolation: Isolation;
  /** `true` leaves the path to the engine. */
  captureToFile?: true | Template;
  /** It runs under `set -e` and `pipefail`. */
  errexit?: boolean;
}

export type Step =
  | InstructionStep
  | DecisionStep
  | ReviewStep
  | ShellStep
  | (StepBase & { type: 'start' })
  | (StepBase & { type: 'end'; summary?: Template })
  | (StepBase & { type: 'stop'; message?: Template })
  | (StepBase & { type: 'gate' } & Asking)
  | (StepBase & { type: 'ask' } & Question)
  | (StepBase & { type: 'wait'; wait: Wait<Template>; timeoutMs?: number })
  | (StepBase & { type: 'set_variable'; variable: string; value: Template })
  | (StepBase & { type: 'create_task_list'; list: string; source: Template })
  | (StepBase & { type: 'get_next_task'; list?: string })
  | (StepBase & { type: 'complete_task' })
  | (StepBase & { type: 'sub_workflow'; call: ChildCall })
  | (StepBase & { type: 'execute_task_list'; list?: string; call: ChildCall; maxParallel: number });

export interface Flow extends WorkflowBase {
  shape: 'flow';
  id: string;
  steps: Step[];
  maxSteps: number;
}

export type Workflow = Graph | Flow;

/** A workflow with every child that it can start, at any depth, by the name that the caller wrote. */
export interface Program {
  root: Workflow;
  children: Record<string, Workflow>;
}
