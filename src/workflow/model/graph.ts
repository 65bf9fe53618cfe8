// A compiled graph and its nodes.
import type { Condition, JsonObject, Template } from '../../expression/types.ts';
import type {
  AgentSettings,
  Asking,
  ChildCall,
  Confined,
  Dialect,
  NodeMemory,
  OwnWorktree,
  Question,
  Retry,
  Sandbox,
  Site,
  Wait,
  WorkflowBase,
} from './shared.ts';

export type TriggerRule = 'all_success' | 'one_success' | 'none_failed_min_one_success' | 'all_done';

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
