import { checkAgents } from '../agents/plan/check.ts';
import type { AgentContext } from '../agents/types.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { Program } from '../workflow/model.ts';
import type { Diagnostic, Loaded, Source } from '../workflow/source.ts';
import { readConfig } from '../workspace/config.ts';
import { loadContext } from '../workspace/load-context.ts';
import type { Place } from '../workspace/types.ts';
import { confinementFindings } from './admit.ts';
import { archonDiagnostics } from './archon.ts';

export interface Checked extends Pick<Loaded, 'program' | 'diagnostics'> {
  /** What would refuse a run here and now. */
  blockers(): Promise<Diagnostic[]>;
}

/** What a run on this machine would find. A workflow is often reviewed where it could not run, so an agent's error is a warning. */
export async function findingsHere(
  place: Place,
  program: Program,
  locate: Loaded['locate'],
  context: AgentContext,
): Promise<Diagnostic[]> {
  const { config, floor } = context;
  const agents = checkAgents(program, context, 'run').map((finding) => locate(finding));
  const confinement = await confinementFindings(program, { place, config, floor, here: { isScripted: false } });
  return [
    ...agents.map(
      (found): Diagnostic => (found.severity === 'error' ? { ...found, severity: 'warning', blocksRun: true } : found),
    ),
    ...confinement.map((finding) => locate(finding)),
  ];
}

/** All that can be said about a workflow without running it: by the loader, about its agents, and about the config. */
export async function checkWorkflow(place: Place, source: Source): Promise<Checked> {
  const config = await readConfig(place);
  const { program, broken, diagnostics, locate } = await loadWorkflow(source, loadContext(place));
  const context = { config, floor: config.floor, flags: {}, env: place.env, project: place.project };
  const model = program ?? broken;
  const agents = model ? checkAgents(model, context, 'validate').map((finding) => locate(finding)) : [];
  const confinement = program ? await confinementFindings(program, { place, config, floor: config.floor }) : [];
  const archon = model ? archonDiagnostics(model, config, config) : [];
  return {
    program,
    diagnostics: [
      ...diagnostics,
      ...agents,
      ...confinement.map((finding) => locate(finding)),
      ...archon,
      ...(config.diagnostics ?? []),
    ],
    async blockers(): Promise<Diagnostic[]> {
      const here = program ? await findingsHere(place, program, locate, context) : [];
      return [...diagnostics, ...here, ...archon].filter(({ blocksRun }) => blocksRun);
    },
  };
}
