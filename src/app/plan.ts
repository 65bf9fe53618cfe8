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
import type { Plan, PlanOptions } from './api.ts';
import { archonDiagnostics } from './archon.ts';
import { findingsHere } from './check-workflow.ts';

const isError = ({ severity }: Diagnostic): boolean => severity === 'error';

export async function planWorkflow(place: Place, target: string, options: PlanOptions = {}): Promise<Plan> {
  const { provider, model, dialect, publishedOnly } = options;
  const config = await readConfig(place);
  const files = loadContext(place);
  const source = await findSource(place, target, { dialect, publishedOnly });
  const { program, diagnostics, locate, triggers } = await loadWorkflow(source, files);
  const agents = { config, floor: config.floor, flags: { provider, model }, env: place.env, project: place.project };
  const ofAgents = program ? checkAgents(program, agents, 'validate').map((finding) => locate(finding)) : [];
  const archon = program ? archonDiagnostics(program, config, config) : [];
  const validation = [...diagnostics, ...ofAgents, ...archon];
  if (!program || validation.some(isError)) {
    throw new Refusal('invalid', `"${target}" has errors, so it has no plan.`, validation);
  }
  const here = await findingsHere(place, program, locate, agents);
  const exposed = unsandboxedAfterAgent(program, config.floor).map((finding) => locate(finding));
  return {
    ...planOf(program, agents, files),
    ...(triggers.length > 0 && {
      triggers: triggers.map((one) => ({
        name: one.name,
        kind: one.on.kind,
        on: describeTrigger(program.root.name, one),
      })),
    }),
    diagnostics: [...diagnostics, ...here, ...exposed, ...archon, ...(config.diagnostics ?? [])],
  };
}
