// Holds a turn to its `require_tool_call` and `fail_on_tool_error`.
import { meets } from '../../agents/plan/required-tools.ts';
import type { TurnRequest } from '../../engine/effects.ts';
import type { Job } from '../context.ts';

export interface ToolResult {
  tool: string;
  failed?: boolean;
}

/** A turn that goes on after an outage has made some of its calls already. */
function earlierResults({ run, key }: Job): ToolResult[] {
  let results: ToolResult[] = [];
  for (const event of run.events()) {
    if (!('node' in event) || event.scope !== key.scope || event.node !== key.node) continue;
    if (event.type === 'tool.ended') results.push(event);
    else if (event.type === 'turn.ended' && !(event.error && event.conversation)) results = [];
  }
  return results;
}

/** Why the turn fails, if it does. A turn that only mends its last reply need call nothing again. */
export function faultInCalls(
  job: Job,
  { limits, reask, unfinished }: TurnRequest,
  required: string[] | undefined,
  own: ToolResult[],
): string | undefined {
  const results = unfinished ? [...earlierResults(job), ...own] : own;
  const failed = limits.failsOnToolError && results.find((result) => result.failed);
  if (failed) return `A call of ${failed.tool} failed, and the node has fail_on_tool_error.`;
  const missing = required?.filter((name) => !results.some(({ tool, failed }) => !failed && meets(name, tool)));
  if (reask || !missing?.length) return undefined;
  return `The turn ended with no successful call of ${missing.join(', ')}, which require_tool_call asks for.`;
}
