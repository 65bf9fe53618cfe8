import { checkAgents } from '../agents/plan/check.ts';
import { Refusal } from '../errors/refusal.ts';
import { unsandboxedAfterAgent } from '../insight/exposure.ts';
import { planOf } from '../insight/plan.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { Diagnostic } from '../workflow/source.ts';
import { describeTrigger } from '../workflow/triggers/describe.ts';
import { findSource } from '../workspace/catalog.ts';
import { readConfig } from '../workspace/config.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Place } from '../workspace/types.ts';
import { confinementFindings } from './admit.ts';
import type { Plan, PlanOptions } from './api.ts';
import { archonDiagnostics } from './archon.ts';

const isError = ({ severity }: Diagnostic): boolean => severity === 'error';

export async function planWorkflow(place: Place, target: string, options: PlanOptions = {}): Promise<Plan> {
  const { provider, model, dialect, publishedOnly } = options;
  const config = await readConfig(place);
  const files = loadContext(place);
  const source = await findSource(place, target, { dialect, publishedOnly });
  const { program, diagnostics, locate, triggers } = await loadWorkflow(source, files);
  const agents = { config, floor: config.floor, flags: { provider, model }, env: place.env, project: place.project };
  const check = (purpose: 'validate' | 'run'): Diagnostic[] =>
    program ? checkAgents(program, agents, purpose).map((finding) => locate(finding)) : [];

  const archon = program ? archonDiagnostics(program, config, config) : [];
  const validation = [...diagnostics, ...check('validate'), ...archon];
  if (!program || validation.some(isError)) {
    throw new Refusal('invalid', `"${target}" has errors, so it has no plan.`, validation);
  }
  // A workflow is often reviewed where it could not run, so what would refuse a run is only shown.
  const refusals = check('run').map(
    (found): Diagnostic => (isError(found) ? { ...found, severity: 'warning', blocksRun: true } : found),
  );
  const { floor } = config;
  const confinement = [
    ...(await confinementFindings(program, { place, config, floor, here: { isScripted: false } })),
    ...unsandboxedAfterAgent(program, floor),
  ].map((finding) => locate(finding));
  return {
    ...planOf(program, agents, files),
    ...(triggers.length > 0 && {
      triggers: triggers.map((one) => ({
        name: one.name,
        kind: one.on.kind,
        on: describeTrigger(program.root.name, one),
      })),
    }),
    diagnostics: [...diagnostics, ...refusals, ...confinement, ...archon, ...(config.diagnostics ?? [])],
  };
}
