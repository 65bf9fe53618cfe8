// The compiled form of a workflow: plain JSON, private to the package and never stored.
import type { Flow } from './model/flow.ts';
import type { Graph } from './model/graph.ts';

export type * from './model/flow.ts';
export type * from './model/graph.ts';
export type * from './model/shared.ts';

export type Workflow = Graph | Flow;

/** A workflow with every child that it can start, at any depth, by the name that the caller wrote. */
export interface Program {
  root: Workflow;
  children: Record<string, Workflow>;
}
