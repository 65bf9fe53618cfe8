import type { Dialect, Program, Site } from './model.ts';
import type { Trigger } from './triggers/types.ts';

/** A workflow file as it was read. */
export interface Source {
  file: string;
  text: string;
  dialect: Dialect;
}

/** What a run stores so that it can be compiled again: its own file, and each that it includes or starts, by name. */
export interface Definition {
  root: Source;
  named: Record<string, Source>;
  /** Covers the other files that it used when it was loaded: workflows, commands, scripts and instructions. */
  filesHash?: string;
  /** The models that its nodes ask for. It is added when a run is admitted, if the engine will launch agents. */
  models?: string[];
}

export type ResourceKind = 'commands' | 'scripts' | 'instructions';

/** The loader's view of the world outside the file. */
export interface LoadContext {
  /** Finds an included or child workflow by its name, or a flow by its id. */
  findWorkflow(name: string, from: Source): Promise<Source | undefined>;
  /** Finds a command, script or instruction file, or says in which folders it looked. */
  findResource(
    kind: ResourceKind,
    name: string,
    from: Pick<Source, 'file' | 'dialect'>,
    /** Chooses between scripts of one name in two languages. */
    runtime?: 'node' | 'bun' | 'uv',
  ): { file: string; text: string } | { searched: string[] };
  hasProgram(name: string): boolean;
}

/** A diagnostic that has no line and column yet. */
export interface Finding extends Site {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  /** Point at the last key of `path`, not at its value. */
  onKey?: true;
  /** Point at the first place where this text stands inside the value. */
  near?: string;
  /** A warning from `validate` that refuses `run`: a needed file, runtime or provider is missing. */
  blocksRun?: true;
}

export interface Diagnostic {
  severity: 'error' | 'warning';
  code: string;
  message: string;
  file: string;
  /** Counting from 1. */
  line: number;
  column: number;
  sourceLine?: string;
  blocksRun?: true;
}

export interface Loaded {
  /** Absent when there is an error. */
  program?: Program;
  /** What could be compiled of a graph with errors: enough to check its agents, and never to run. */
  broken?: Program;
  definition: Definition;
  /** Those of the root. Neither is a part of the program, because the engine has no use for them. */
  triggers: Trigger[];
  autoResume?: boolean;
  diagnostics: Diagnostic[];
  /** Gives a position to a finding about any file of the definition. */
  locate(finding: Finding): Diagnostic;
}
