// The application API. The command line, MCP and HTTP call it, and it is the package's export.

import type { Evals } from '../record/evals.ts';
import type { ProjectMemory } from '../record/memory.ts';
import type { Environment } from '../workspace/types.ts';
import type { Runs } from './api/runs.ts';
import type { Triggers } from './api/triggers.ts';
import type { Workflows } from './api/workflows.ts';

export type * from '../insight/plan-types.ts';
export type * from '../insight/types.ts';
export type * from '../record/changes.ts';
export type * from '../record/evals.ts';
export type * from '../record/memory.ts';
export type { RunFilter } from '../record/source.ts';
export type * from '../record/triggers.ts';
export type * from './api/runs.ts';
export type * from './api/start.ts';
export type * from './api/triggers.ts';
export type * from './api/workflows.ts';

export interface OpenOptions {
  cwd?: string;
  /** Defaults to the process's. `TRAMLINE_HOME` is read from here. */
  env?: Environment;
}

export interface Tramline {
  home: string;
  project: string;
  workflows: Workflows;
  runs: Runs;
  memory: ProjectMemory;
  triggers: Triggers;
  evals: Evals;
  /** The same home, seen from another project's folder: its workflows, starts and board. Closing either closes both. */
  inProject(project: string): Tramline;
  /** Interrupts the runs that this object is running, which can be resumed, and closes the database. */
  close(): Promise<void>;
}
