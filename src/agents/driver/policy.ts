import type { Policy } from '../../process/launch.ts';
import type { Turn } from './types.ts';

/** The policy of every process that a turn starts. `env` is laid over the turn's own variables. */
export function policyOf(turn: Turn, env: Policy['env'] = {}): Policy {
  // Some agents believe PWD over their real folder.
  return { cwd: turn.cwd, env: { ...turn.env, PWD: turn.cwd, ...env }, groupsFile: turn.groupsFile };
}
