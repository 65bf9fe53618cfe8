import type { Paths } from '../../sandbox/types.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Turn, TurnError } from '../driver/types.ts';
import { allowsTool } from '../permissions/rules.ts';

/** What one agent needs beyond the protocol, which has no tool allowlist and says little about errors. */
export interface Profile {
  args: string[];
  env?: Environment;
  /** Files of Tramline's that it needs in a sandbox. */
  paths?: Paths;
  /** What `args` and `env` have seen to. The client asks for the rest over the protocol. */
  settled?: ('model' | 'servers' | 'conversation')[];
  /** A mode to select in the session. */
  mode?: string;
  /** Looks on while the model works, until `signal` aborts. It gives an error if the turn should not go on. */
  watch?(sessionId: string, signal: AbortSignal): Promise<TurnError | undefined>;
  /** Once the agent has exited: the file that holds the conversation, where that and not an id is what names it. */
  log?(): string | undefined;
  /** Once the agent has exited: corrects the report from the agent's own records, and throws for a failure found there. */
  review?(sessionId: string, chunks: string[]): Promise<void>;
}

/** The agent's own names for the tools that the turn may use. */
export function ownTools(turn: Turn, names: Record<string, string[]>): string[] {
  return Object.entries(names).flatMap(([tool, own]) => (allowsTool(turn.grant, tool) ? own : []));
}
