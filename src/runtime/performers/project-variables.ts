// The variables that a node of an Archon file has from its project.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import type { ProcessRequest, TurnRequest } from '../../engine/effects.ts';
import { confinementAsked } from '../../workflow/confinement.ts';
import { limitsAgents } from '../../workspace/floor.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Job } from '../context.ts';

/**
 * The project's `env` changes with a `git pull`, and a variable such as BASH_ENV or NODE_OPTIONS runs code. So it
 * reaches nothing that is held to more than the project's files: a sandbox, an agent under a floor, or a workflow that
 * was enabled as it then stood. Nor does it replace a named secret.
 */
export function projectVariables({ run, openSandbox }: Job, { type, from }: ProcessRequest | TurnRequest): Environment {
  if (from.dialect !== 'archon') return {};
  const { floor, trigger } = run.setup;
  const isWithheld = openSandbox || trigger || (type === 'turn' && limitsAgents(floor));
  const { secrets } = confinementAsked(run.program);
  const given = Object.entries((!isWithheld && run.config.archon?.env) || {});
  const logs = join(run.stateDir, '.logs');
  mkdirSync(logs, { recursive: true, mode: 0o700 });
  return { ...Object.fromEntries(given.filter(([name]) => !secrets.includes(name))), LOG_DIR: logs };
}
