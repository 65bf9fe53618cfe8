// A compiled flow and its steps.
import type { JsonObject, Template } from '../../expression/types.ts';
import type {
  AgentLimits,
  Asking,
  ChildCall,
  Confined,
  NodeMemory,
  OwnWorktree,
  Question,
  Retry,
  Site,
  Wait,
  WorkflowBase,
} from './shared.ts';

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
