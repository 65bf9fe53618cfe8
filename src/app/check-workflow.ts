import { checkAgents } from '../agents/plan/check.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { Loaded, Source } from '../workflow/source.ts';
import { readConfig } from '../workspace/config.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Place } from '../workspace/types.ts';
import { confinementFindings } from './admit.ts';
import { archonDiagnostics } from './archon.ts';

export type Checked = Pick<Loaded, 'program' | 'diagnostics'>;

/** All that can be said about a workflow without running it: by the loader, about its agents, and about the config. */
export async function checkWorkflow(place: Place, source: Source): Promise<Checked> {
  const config = await readConfig(place);
  const { program, broken, diagnostics, locate } = await loadWorkflow(source, loadContext(place));
  const context = { config, floor: config.floor, flags: {}, env: place.env, project: place.project };
  const model = program ?? broken;
  const agents = model ? checkAgents(model, context, 'validate').map((finding) => locate(finding)) : [];
  const confinement = program ? await confinementFindings(program, { place, config, floor: config.floor }) : [];
  return {
    program,
    diagnostics: [
      ...diagnostics,
      ...agents,
      ...confinement.map((finding) => locate(finding)),
      ...(model ? archonDiagnostics(model, config, config) : []),
      ...(config.diagnostics ?? []),
    ],
  };
}
