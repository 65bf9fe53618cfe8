// What must hold before any node runs, for a new run and a resumed one alike.

import { Refusal } from '../errors/refusal.ts';
import type { Setup } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';
import type { Diagnostic, Loaded } from '../workflow/source.ts';
import { agentLimitsIn } from '../workflow/units.ts';
import type { Config, Place } from '../workspace/types.ts';

export function programOf({ program, diagnostics, definition }: Loaded): Program {
  if (program) return program;
  throw new Refusal('invalid', `${definition.root.file} has errors, so nothing was run.`, diagnostics);
}

/** Gives the warnings, or refuses because a file, runtime or provider is missing or a limit cannot be enforced. */
export async function preflight(
  place: Place,
  loaded: Loaded,
  config: Config,
  setup: Pick<Setup, 'drive' | 'answers' | 'floor' | 'flags'>,
  /** The agents are launched on other machines, so those of this one do not matter. */
  elsewhere = false,
): Promise<Diagnostic[]> {
  const program = programOf(loaded);
  const found = [...loaded.diagnostics];
  if (agentLimitsIn(program).length > 0 || program.root.provider) {
    const { checkAgents } = await import('../agents/plan/check.ts');
    const context = { config, floor: setup.floor, flags: setup.flags, env: place.env, project: place.project };
    const launches = setup.drive === 'engine' && !setup.answers && !elsewhere;
    found.push(
      ...checkAgents(program, context, launches ? 'run' : 'validate').map((finding) => loaded.locate(finding)),
    );
  }
  const diagnostics = found.map(
    (diagnostic): Diagnostic => (diagnostic.blocksRun ? { ...diagnostic, severity: 'error' } : diagnostic),
  );
  const error = diagnostics.find(({ severity }) => severity === 'error');
  if (error) throw new Refusal('invalid', `"${program.root.name}" cannot run here, so nothing was run.`, diagnostics);
  return diagnostics;
}
