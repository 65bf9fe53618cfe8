import type { Program, Workflow } from '../model.ts';
import type { Finding } from '../source.ts';
import { unitsOf, workflowsOf } from '../units.ts';

function hasIrreversible(workflow: Workflow): boolean {
  return unitsOf(workflow).some((unit) => unit.irreversible);
}

/** Nothing irreversible starts without an approval. */
export async function gateRule(program: Program): Promise<Finding[]> {
  if (!workflowsOf(program).some(hasIrreversible)) return [];
  return (await import('../gates/findings.ts')).ungatedFindings(program);
}
