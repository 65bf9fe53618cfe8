// How a process of a keelson file learns the way in which its ancestors ended.
import { startOf } from '../../../errors/shorten.ts';
import type { NodeState } from '../../state.ts';

/** A wide join is told of hundreds of nodes, and all variables together must fit in 1 MiB on macOS. */
const LONGEST_ERROR = 1000;

const KEELSON_STATE: Record<string, string> = { succeeded: 'completed', cancelled: 'skipped' };

export function endingVariables(name: string, { status, error = '', servedBy }: NodeState): [string, string][] {
  const ending = {
    STATE: KEELSON_STATE[status] ?? status,
    ERROR: status === 'failed' ? startOf(error, LONGEST_ERROR).replaceAll('\0', '') : '',
    PROVIDER: servedBy?.provider ?? '',
    MODEL: servedBy?.model ?? '',
  };
  return Object.entries(ending).map(([key, value]) => [`KEELSON_NODE_${name}_${key}`, value]);
}
