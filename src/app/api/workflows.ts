// The API's part for workflow files.
import type { Plan } from '../../insight/plan-types.ts';
import type { TestReport } from '../../insight/types.ts';
import type { OutlineNode, Shape } from '../../record/record.ts';
import type { Dialect, InputDeclaration } from '../../workflow/model.ts';
import type { Diagnostic } from '../../workflow/source.ts';
import type { Seen, StartOptions } from './start.ts';

export interface WorkflowSummary {
  name: string;
  description: string;
  shape: Shape;
  scope: 'bundled' | 'package' | 'global' | 'project';
  status: 'draft' | 'published';
  file: string;
  dialect: Dialect;
  snapshot?: string;
  tags?: string[];
  /** For a draft, the file of the published workflow that has its name. */
  shadowedBy?: string;
  /** Set when the file cannot even be parsed. */
  problem?: string;
}

export interface Validation {
  ok: boolean;
  diagnostics: Diagnostic[];
}

export interface WorkflowDetail extends WorkflowSummary, Validation {
  source: string;
  definitionHash: string | null;
  /** It also changes with any file that this one includes or starts. */
  programHash: string | null;
  inputs: Record<string, InputDeclaration> | null;
  /** Empty when the file has errors. */
  outline: OutlineNode[];
}

export interface ValidateOptions {
  dialect?: Dialect;
  strict?: boolean;
  /** Also give `blockers`. */
  blockers?: boolean;
}

export type PlanOptions = Pick<StartOptions, 'provider' | 'model' | 'dialect' | 'publishedOnly'>;

/** A `target` is a catalog name, a flow's id or a file path. Every method throws a `Refusal` for an expected error. */
export interface Workflows {
  /** `shadowed` adds the drafts that have a published workflow's name. */
  list(options?: { shadowed?: boolean }): Promise<WorkflowSummary[]>;
  describe(target: string, options?: { dialect?: Dialect }): Promise<WorkflowDetail>;
  /** With no targets, the project's own workflows. `blockers` are what would refuse a run here and now. */
  validate(targets: string[], options?: ValidateOptions): Promise<Validation & { blockers?: Diagnostic[] }>;
  validateSource(source: string, options?: ValidateOptions): Promise<Validation>;
  /** What a run would do, with nothing run. A workflow with errors is refused. */
  plan(target: string, options?: PlanOptions): Promise<Plan>;
  /** Runs test files, folders of them, or a workflow's own; with no targets, the project's. A broken file is refused. */
  test(targets: string[]): Promise<TestReport>;
  /** Writes a valid workflow into the project as a draft. It never replaces or shadows a published one. */
  saveDraft(source: string, name?: string): Promise<Validation & { name: string; file: string }>;
  publish(target: string, seen?: Seen): Promise<WorkflowSummary>;
  /** Writes a first workflow into the project, unless it is there. */
  init(): Promise<{ file: string; created: boolean }>;
}
