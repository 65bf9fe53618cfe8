import { setImmediate } from 'node:timers/promises';
import type { WorkflowSummary, Workflows } from '../app/api.ts';
import type { Diagnostic } from '../workflow/source.ts';
import type { CatalogHealth, WorkflowHealth } from './replies.ts';

function lacksOf(blockers: Diagnostic[]): WorkflowHealth['lacks'] {
  if (blockers.length === 0) return null;
  return blockers.some(({ code }) => code === 'provider-missing') ? 'agent' : 'other';
}

/** Checks each workflow by itself, so that it is charged with its children's findings, which are in other files. */
export async function catalogHealth(workflows: Workflows, catalog: WorkflowSummary[]): Promise<CatalogHealth> {
  const distinct = new Map<string, Diagnostic>();
  const each: WorkflowHealth[] = [];
  for (const { file } of catalog) {
    // Checking never waits, so a large catalog would keep the server from its other callers and its runs.
    await setImmediate();
    const { ok, diagnostics, blockers = [] } = await workflows.validate([file], { blockers: true });
    for (const found of diagnostics) distinct.set(JSON.stringify(found), found);
    const errors = diagnostics.filter(({ severity }) => severity === 'error').length;
    const lacks = ok ? lacksOf(blockers) : null;
    each.push({ file, errors, warnings: diagnostics.length - errors, lacks });
  }
  return { ok: each.every(({ errors }) => errors === 0), diagnostics: [...distinct.values()], workflows: each };
}
