import type { Builtin, JsonObject } from '../../expression/types.ts';
import type { Fields } from '../fields.ts';
import type { BodyReading } from '../graph/body-reading.ts';
import type { AgentLimits, TriggerRule } from '../model.ts';
import type { MarkerRules } from './markers.ts';

/** All that differs between the dialects. Nothing after the loader sees it. */
export interface FrontEnd extends MarkerRules {
  rescuedBy: TriggerRule[];
  join: 'all_success' | 'all_done';
  /** The schema that output is checked against, given `output_format` alone. */
  checkedFormat(format: JsonObject): JsonObject;
  /** A node with one agent predecessor and no parallel sibling continues its conversation. */
  continuesByDefault?: true;
  /** A recall gives unreviewed entries too, unless it says otherwise. */
  recallsPending?: true;
  /** The limits that the dialect gives every agent, whose prompt is `prompt`. */
  agentDefaults?(prompt: string): AgentLimits;
  /** A loop's output loses the tags of its signal. */
  stripsSignal?: true;
  /** A process is told how each of its ancestors ended. */
  seesEndings?: true;
  /** Another name for the top-level `effort`. */
  effortKey?: string;
  /** Reports a file that has no graph form, and says so. */
  refuses?(top: Fields): boolean;
  /** Advice on a command or a workflow that was not found. */
  adviseOnMissing?(folder: 'commands' | 'workflows', name: string): string | undefined;
  /** The programs that the other tool supplies, and that this text calls. */
  programsIn?(text: string, language: BodyReading['language'] | 'prompt'): string[];
  /** Turns the references in a shell body or a script into reads of variables. */
  rewriteBody?(reading: BodyReading): Promise<void>;
}

const BUILTINS: Builtin[] = [
  'ARGUMENTS',
  'ARTIFACTS_DIR',
  'STATE_DIR',
  'LOOP_PREV_OUTPUT',
  'LOOP_USER_INPUT',
  'REJECTION_REASON',
];

export const NATIVE: FrontEnd = {
  dialect: 'native',
  rescuedBy: ['one_success'],
  missingField: 'fail',
  join: 'all_success',
  checkedFormat: (format) => format,
  builtins: new Map(BUILTINS.map((name) => [name, name])),
  lenient: [],
};

/** keelson and Archon both load a file with these errors, so in their dialects these are only warnings. */
export const LENIENT = ['foreign-key', 'invalid-schema', 'limit-unenforceable'];
