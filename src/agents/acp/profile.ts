import type { JsonObject } from '../../expression/types.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Turn } from '../driver/types.ts';
import { allowsTool } from '../permissions/rules.ts';

/** What one agent needs beyond the protocol, which has no tool allowlist and says little about errors. */
export interface Profile {
  args: string[];
  env?: Environment;
  /** What `args` and `env` have seen to. The client asks for the rest over the protocol. */
  settled?: ('model' | 'servers' | 'conversation')[];
  /** A mode to select in the session. */
  mode?: string;
  /** Once the agent has exited: corrects the report from the agent's own records, and throws for a failure found there. */
  review?(sessionId: string): Promise<JsonObject | undefined>;
}

/** The agent's own names for the tools that the turn may use. */
export function ownTools(turn: Turn, names: Record<string, string[]>): string[] {
  return Object.entries(names).flatMap(([tool, own]) => (allowsTool(turn.grant, tool) ? own : []));
}
