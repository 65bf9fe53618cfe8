// What `tramline plan` shows. These shapes are public: add fields freely, never rename or remove one.
import type { Shape, TriggerRule } from '../workflow/model.ts';
import type { Diagnostic } from '../workflow/source.ts';

/** Who would take a turn, after the operator's floor and the flags. Each `…From` says why, in words. */
export interface PlanAgent {
  /** Null when none is configured or installed. */
  provider: string | null;
  providerFrom: string;
  /** Null for the provider's default. */
  model: string | null;
  modelFrom: string;
  tools: string[];
  toolsFrom: string;
  /** Who is tried next, in order. */
  fallback?: { provider: string | null; model: string | null }[];
  /** As the file says. Without it a spent quota fails the node, unless a trigger started the run. */
  onQuota?: 'fail' | 'wait';
}

export interface PlanCommand {
  /** `bash`, `until_bash`, `shell`, `hooks`, or a script's runtime. */
  kind: string;
  /** References stand in it as they are written. Null for a named script that is missing. */
  text: string | null;
  /** Where a named script was read from. */
  file?: string;
}

export interface PlanGate {
  message: string;
  /** `person` when an answer that a host agent relays does not count. */
  via: 'person' | 'any';
}

/** What a sandboxed node has besides its own folders and its provider's endpoint. */
export interface PlanSandbox {
  write: string[];
  read: string[];
  network: string[];
  /** Who asks for the sandbox, in words. */
  from: string;
}

/** A graph's node or a flow's step. */
export interface PlanNode {
  id: string;
  name?: string;
  kind: string;
  /** The group that it is a member of. */
  parent?: string;
  dependsOn?: string[];
  triggerRule?: TriggerRule;
  when?: string;
  next?: { to: string; label?: string }[];
  irreversible: boolean;
  agent?: PlanAgent;
  commands: PlanCommand[];
  gate?: PlanGate;
  /** Null if it is not sandboxed. Absent, with `secrets`, on a node that starts nothing. */
  sandbox?: PlanSandbox | null;
  secrets?: string[];
  /** The name of the child that it starts, which is among `Plan.children`. */
  child?: string;
  /** Its other settings that bear on what runs, in words. */
  details: { label: string; text: string }[];
}

export interface PlanWorkflow {
  workflow: string;
  description: string;
  shape: Shape;
  file: string;
  definitionHash: string;
  /** The worst case, children included, retries and re-asks left out. Null where it depends on data. */
  maxAgentTurns: number | null;
  /** Why `maxAgentTurns` is null. */
  maxAgentTurnsReason: string | null;
  /** The command that prepares each new worktree. */
  setup?: string;
  /** Where a run is stopped, whatever the worst case. */
  limits: { agentTurns: number; costUsd: number | null; steps: number | null };
  nodes: PlanNode[];
}

export interface Plan extends PlanWorkflow {
  /** Every workflow that a run can start, at any depth. */
  children: PlanWorkflow[];
  /** What starts it once it is enabled, if anything does. */
  triggers?: { name: string; kind: string; on: string }[];
  /** Warnings. One that has `blocksRun` would refuse a run here and now. */
  diagnostics: Diagnostic[];
}
