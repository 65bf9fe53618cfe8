// What must hold before any node runs, for a new run and a resumed one alike.

import { Refusal } from '../errors/refusal.ts';
import type { Circumstances } from '../sandbox/check.ts';
import type { Setup } from '../store/store.ts';
import { isConfined, needsEngine } from '../workflow/confinement.ts';
import type { Program } from '../workflow/model.ts';
import type { Diagnostic, Finding, Loaded } from '../workflow/source.ts';
import { agentLimitsIn, unitsOf, workflowsOf } from '../workflow/units.ts';
import { repositoryRoot } from '../workspace/repository.ts';
import type { Config, Place } from '../workspace/types.ts';
import { archonDiagnostics } from './archon.ts';
import type { Core } from './core.ts';

export function programOf({ program, diagnostics, definition }: Loaded): Program {
  if (program) return program;
  throw new Refusal('invalid', `${definition.root.file} has errors, so nothing was run.`, diagnostics);
}

/** What is wrong with a program's sandboxes and secrets. One that has neither loads no code for them. */
export async function confinementFindings(program: Program, circumstances: Circumstances): Promise<Finding[]> {
  if (!isConfined(program, circumstances.floor)) return [];
  return (await import('../sandbox/check.ts')).checkConfinement(program, circumstances);
}

/** Temporal's workers take over from each other, so only a local run is ever resumed by the service. A trial is its evaluation's to resume. */
export function resumesItself(
  { backend }: Core,
  { autoResume }: Loaded,
  { trigger, trial }: Pick<Setup, 'trigger' | 'trial'>,
): true | undefined {
  return (backend.isLocal && !trial && (autoResume ?? trigger !== undefined)) || undefined;
}

/** Gives the warnings, or refuses because a file, runtime or provider is missing or a limit cannot be enforced. */
export async function preflight(
  place: Place,
  loaded: Loaded,
  config: Config,
  setup: Pick<Setup, 'drive' | 'answers' | 'floor' | 'flags' | 'trigger'>,
  /** The agents are launched on other machines, so those of this one do not matter. */
  elsewhere = false,
): Promise<Diagnostic[]> {
  const program = programOf(loaded);
  const found = [...loaded.diagnostics, ...archonDiagnostics(program, config, setup)];
  const apart = workflowsOf(program)
    .flatMap(unitsOf)
    .find(({ worktree }) => worktree && !worktree.keepsBranch);
  if (apart && !repositoryRoot(place.project, place.env)) {
    throw new Refusal(
      'usage',
      `"${apart.id}" works in a worktree of its own, and ${place.project} is not in a git repository. Run it in one.`,
    );
  }
  if (agentLimitsIn(program).length > 0 || program.root.provider) {
    const { checkAgents } = await import('../agents/plan/check.ts');
    const context = { config, floor: setup.floor, flags: setup.flags, env: place.env, project: place.project };
    const launches = setup.drive === 'engine' && !setup.answers && !elsewhere;
    found.push(
      ...checkAgents(program, context, launches ? 'run' : 'validate').map((finding) => loaded.locate(finding)),
    );
    if (setup.drive === 'engine' && !setup.answers)
      loaded.definition.models = (await import('../agents/plan/choose.ts')).chosenModels(program, context);
  }
  if (setup.drive === 'agent' && needsEngine(program)) {
    throw new Refusal(
      'forbidden',
      `"${program.root.name}" has a sandbox or a secret, and a host agent can be given neither. Start it with drive: "engine".`,
    );
  }
  const here = elsewhere ? undefined : { isScripted: setup.answers !== undefined };
  const confinement = await confinementFindings(program, { place, config, floor: setup.floor, here });
  found.push(...confinement.map((finding) => loaded.locate(finding)));
  const diagnostics = found.map(
    (diagnostic): Diagnostic => (diagnostic.blocksRun ? { ...diagnostic, severity: 'error' } : diagnostic),
  );
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (error) throw new Refusal('invalid', `"${program.root.name}" cannot run here, so nothing was run.`, diagnostics);
  return diagnostics;
}
