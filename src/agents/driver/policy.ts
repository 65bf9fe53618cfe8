import type { Policy } from '../../process/launch.ts';
import type { Paths } from '../../sandbox/types.ts';
import type { Turn } from './types.ts';

/** The policy of every process that a turn starts. `env` is laid over the turn's own variables, and `paths` over its sandbox. */
export function policyOf(turn: Turn, env: Policy['env'] = {}, paths: Paths = {}): Policy {
  const { cwd, groupsFile, sandbox } = turn;
  // Some agents believe PWD over their real folder.
  return { cwd, env: { ...turn.env, PWD: cwd, ...env }, groupsFile, sandbox: sandbox?.with(paths) };
}
