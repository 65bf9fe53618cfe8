import type { Diagnostic } from '../workflow/source.ts';

export type Environment = Record<string, string | undefined>;

/** Where a command is being run. */
export interface Place {
  home: string;
  project: string;
  cwd: string;
  env: Environment;
  /** For a triggered run: the folder that has its commands, scripts and instruction files as they were enabled. */
  copy?: string;
}

/** The operator's limits, above every file and flag. */
export interface Floor {
  provider?: string;
  deniedTools: string[];
  /** Every gate needs a person: an answer that a host agent relays does not count. */
  via?: 'person';
  /** Which nodes are sandboxed, whatever their files say. */
  sandbox?: 'agents' | 'all';
  /** The most that any file's `sandbox.network` may list. */
  network?: string[];
}

export interface ProviderConfig {
  /** `acp`, `openai-compatible`, or a known provider's name. It defaults to the entry's own name. */
  type?: string;
  command?: string;
  args?: string[];
  baseUrl?: string;
  model?: string;
  apiKeyEnv?: string;
  /** How many of its turns may run at once, in all the processes on the home. */
  maxConcurrent?: number;
}

export const NOTIFIED_EVENTS = ['waiting', 'failed', 'succeeded', 'cancelled', 'trigger-failed'] as const;

export type NotifiedEvent = (typeof NOTIFIED_EVENTS)[number];

/** It has one of `url` and `urlSecret`. `urlSecret` and `secret` are the names of secrets. */
export interface HttpTarget {
  type: 'webhook' | 'slack' | 'ntfy';
  url?: string;
  urlSecret?: string;
  secret?: string;
}

export type NotifyTarget = { on?: NotifiedEvent[] } & ({ type: 'command'; command: string } | HttpTarget);

export interface ModelAlias {
  provider: string;
  model: string;
  effort?: string;
}

/** The settings of Archon's `config.yaml` that are honoured. */
export interface ArchonConfig {
  baseBranch?: string;
  remote?: string;
  copyFiles?: string[];
  initSubmodules?: boolean;
  docsDir?: string;
  /** It may hold credentials, so it is never stored. */
  env?: Record<string, string>;
  /** By `@name`, and by the name of a tier. */
  aliases: Record<string, ModelAlias>;
  diagnostics: Diagnostic[];
}

/** The home's `config.json`, with what the project's may set laid over it. */
export interface Config {
  outputDir: string;
  defaultProvider?: string;
  providers: Record<string, ProviderConfig>;
  /** Provider, then tier, to model. */
  models: Record<string, Record<string, string>>;
  /** The file's floor and the environment's together. */
  floor: Floor;
  /** The file has it in `floor`. It is the home's and no run's, so a run does not keep it as it does the rest. */
  maxCostUsdPerDay?: number;
  /** A lone string is a command. */
  notify?: string | NotifyTarget[];
  /** The origin at which a proxy or a tunnel offers the server. */
  publicUrl?: string;
  /** For a workflow that gives none. */
  worktree?: { copy?: string[]; setup?: string };
  /** By name, the command that prints each. */
  secrets?: Record<string, { command: string }>;
  /** The service prunes runs that ended longer ago than this. */
  retentionMs?: number;
  archon?: ArchonConfig;
  /** Keys that were not honoured, one sentence each. */
  warnings: string[];
  /** The same, with their positions apart. */
  diagnostics?: Diagnostic[];
}

export interface Worktree {
  path: string;
  branch: string;
  /** The root of the repository that it belongs to. */
  repository: string;
  /** Where nodes run: the project's folder in the worktree, which is `path` unless it lies below the repository's root. */
  cwd?: string;
}

/** The variables that a run's commands name, as they were when it started. Of a credential only the name is kept. */
export interface KeptEnvironment {
  values: Record<string, string>;
  credentials: string[];
}
