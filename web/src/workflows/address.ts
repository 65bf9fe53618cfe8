import { address, type Query } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import type { WorkflowSummary } from '../api/types.ts';

type Named = Pick<WorkflowSummary, 'name' | 'shadowedBy'>;

/** A published workflow has its name to itself, so a draft of the same name is asked for as a draft. */
export const whichOf = ({ shadowedBy }: Named): Query => ({ draft: shadowedBy && true });

export function workflowAddress(workflow: Named, tab = '', query: Query = {}): string {
  return address(['workflows', workflow.name, tab].filter(Boolean), { ...whichOf(workflow), ...query });
}

/** The catalog, with the drafts that share a published workflow's name. */
export function useCatalog(): WorkflowSummary[] {
  return useApi<WorkflowSummary[]>(['workflows'], { shadowed: true }).data ?? [];
}
