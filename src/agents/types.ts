import type { Json, JsonObject } from '../expression/types.ts';
import type { Needs, Sandbox } from '../sandbox/types.ts';
import type { AgentLimits, Workflow } from '../workflow/model.ts';
import type { Config, Environment, Floor } from '../workspace/types.ts';

/** What, outside the file, decides who takes a turn. */
export interface AgentContext {
  config: Config;
  /** The run's stored floor and this process's, merged. Use this, never `config.floor`. */
  floor: Floor;
  flags: { provider?: string; model?: string };
  env: Environment;
  project: string;
  /** Set for a node with a sandbox or secrets, whose `mcp` file gets the node's variables and not Tramline's. */
  node?: { env: Environment; isSandboxed: boolean };
}

export type AgentDefaults = Pick<Workflow, 'file' | 'provider' | 'model' | 'effort' | 'fallback' | 'lenientLimits'>;

/** The provider, model and tools that a node ends up with, and where each came from, in words. */
export interface AgentChoice {
  provider: string | null;
  providerFrom: string;
  /** Null for the provider's default. */
  model: string | null;
  modelFrom: string;
  tools: string[];
  toolsFrom: string;
  warnings: string[];
  /** Why no turn may be taken: there is no provider, or it cannot enforce a limit. */
  refusals: string[];
}

export interface Usage {
  inputTokens: number | null;
  outputTokens: number | null;
  costUsd: number | null;
}

export type OpenSandbox = (needs: Needs) => Promise<Sandbox>;

export interface TurnRequest {
  prompt: string;
  limits: AgentLimits;
  defaults: AgentDefaults;
  context: AgentContext;
  /** Shapes the request where the provider can. The caller states it in the prompt too, and checks the reply. */
  schema?: JsonObject;
  /** The `session` of an earlier turn by the same provider. Two turns may continue the same one at once. */
  session?: Json;
  /** The `session` of a failed attempt at this same turn. It is continued where the provider can, and else ignored. */
  unfinished?: Json;
  cwd: string;
  /** The whole environment of any process that the turn starts. */
  env: Environment;
  artifactsDir: string;
  stateDir: string;
  /** A private folder, kept as long as the run, for settings files and conversations. It may not exist yet. */
  scratchDir: string;
  /** Passed to `startProcess`, so that recovery finds what the turn started. */
  groupsFile: string;
  openSandbox?: OpenSandbox;
  /** Replaces the run's named secrets, if it has any, in what is about to be stored. */
  hide?<Data extends Json>(data: Data): Data;
  /** Aborted on a cancel or on the node's `timeout`. The turn then ends its processes and resolves. */
  signal: AbortSignal;
  onText(text: string): void;
  /** `id` pairs a call with its result. */
  onTool(name: string, input: Json, id?: string): void;
  /** A result whose call is unknown, or has had one, is ignored. */
  onToolResult(id: string, output: string, isError: boolean): void;
  /** The model asked for a call that it was not allowed to make. */
  onToolDenied(name: string, input: Json): void;
  onNotice(message: string): void;
}

/** `transient` may be retried by default, `other` only under `on_error: all`, and `fatal` never. */
export type ErrorClass = 'transient' | 'other' | 'fatal';

/** The provider would not serve the turn: its quota is spent, or it is down (overloaded, unreachable or silent). */
export interface Outage {
  kind: 'quota' | 'down';
  /** When the provider said that it would serve again, in milliseconds since the epoch. */
  resetsAt?: number;
}

export interface TurnResult {
  provider: string;
  /** The final reply; structured output as its JSON text. */
  text: string;
  /** As served, never as requested. */
  model: string | null;
  /** For this turn alone. */
  usage: Usage;
  /** Small, and opaque to the caller. Beside an `error`, it is what the next attempt takes as `unfinished`. */
  session?: Json;
  /** The agent's own id for the conversation, and the command with which a person can take it over. */
  agentSession?: { id: string; command?: string };
  error?: { message: string; class: ErrorClass };
  /** Beside an `error` that is the provider's. */
  outage?: Outage;
}
