import type { Builtin } from '../expression/types.ts';
import type { WorkspaceSettings } from './workspace/types.ts';

export interface Settings {
  /** The built-in values that depend on where the run is. */
  builtins: Partial<Record<Builtin, string>>;
  /** Replies come from `--answers`, so irreversible nodes are skipped. */
  scripted: boolean;
  /** They are skipped in a trial of an evaluation too. */
  isTrial?: boolean;
  /** Turns are launched, and count against `max_agent_turns`. A host agent's are not. */
  launches: boolean;
  /** The floor takes approvals only from a person. */
  needsPerson?: boolean;
  /** Some provider has a `maxConcurrent`. */
  hasQueues?: boolean;
  /** A spent quota is waited for, where the file does not say. */
  waitsForQuota?: boolean;
  /** Absent where there are no files, as in `tramline test`. */
  workspace?: WorkspaceSettings;
}
