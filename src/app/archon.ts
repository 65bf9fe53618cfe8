// What a project's .archon/config.yaml does to a start.
import type { Setup } from '../store/store.ts';
import { confinementAsked } from '../workflow/confinement.ts';
import type { Program } from '../workflow/model.ts';
import type { Diagnostic } from '../workflow/source.ts';
import { usesArchon } from '../workflow/units.ts';
import { limitsAgents } from '../workspace/floor.ts';
import type { Config, Place } from '../workspace/types.ts';
import type { AdmittedStart } from './backend.ts';

type Limits = Pick<Setup, 'floor' | 'trigger'>;

/** The cases of `projectVariables` in which something goes without the project's `env`. */
function withoutEnv(program: Program, { floor, trigger }: Limits): string[] {
  if (trigger) return ['a run that a trigger starts'];
  const isSandboxed = floor.sandbox === 'all' || confinementAsked(program).sandbox;
  return [
    ...(isSandboxed ? ['a sandboxed node'] : []),
    ...(limitsAgents(floor) ? ["an agent under the operator's floor"] : []),
  ];
}

/** What is wrong with the config, or left out of it, for a program that uses it. */
export function archonDiagnostics(program: Program, { archon }: Config, limits: Limits): Diagnostic[] {
  if (!archon || !usesArchon(program)) return [];
  const left = Object.keys(archon.env ?? {}).length > 0 ? withoutEnv(program, limits) : [];
  if (left.length === 0) return archon.diagnostics;
  const message = `The "env" of .archon/config.yaml is not given to ${left.join(' or ')}. Give a node what it needs with its own "env" or "secrets".`;
  const at = { file: program.root.file, line: 1, column: 1 };
  return [...archon.diagnostics, { severity: 'warning', code: 'unhonoured-key', message, ...at }];
}

/** The commit that the run's worktree starts at, by any name that git knows. Nothing means the checkout's HEAD. */
export async function baseOf(
  place: Place,
  { program, config, setup }: Pick<AdmittedStart, 'program' | 'config' | 'setup'>,
): Promise<string | undefined> {
  const { dialect, worktree } = program.root;
  if (worktree.base !== undefined || dialect !== 'archon' || !setup.baseBranch) return worktree.base;
  return (await import('../workspace/archon/worktree.ts')).startOfBaseBranch(place, setup.baseBranch, config.archon);
}
