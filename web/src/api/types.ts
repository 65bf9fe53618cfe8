// The app's only import from the package. It is types alone, so none of the server's code reaches the browser.
export type {
  Explanation,
  Plan,
  PlanNode,
  PlanWorkflow,
  Pruned,
  Validation,
  WorkflowDetail,
  WorkflowSummary,
} from '../../../src/app/api.ts';
export type * from '../../../src/record/changes.ts';
export type * from '../../../src/record/evals.ts';
export type * from '../../../src/record/memory.ts';
export type * from '../../../src/record/record.ts';
export type * from '../../../src/record/triggers.ts';
export type * from '../../../src/server/replies.ts';
export type { InputDeclaration } from '../../../src/workflow/model.ts';
export type { Diagnostic } from '../../../src/workflow/source.ts';
