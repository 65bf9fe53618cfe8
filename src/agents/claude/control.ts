// Claude Code adds the user's and the project's permissions to a node's patterns, and approves harmless-looking
// commands by itself. So where a grant is finer than whole tools, each call is put to Tramline twice: as a hook,
// which outranks the settings' own hooks, and as a question, which is still asked where hooks are off (bare mode).
import { messageOf } from '../../errors/refusal.ts';
import type { JsonObject } from '../../expression/types.ts';
import type { Turn } from '../driver/types.ts';
import { fields, text } from '../json.ts';
import { refuseCall } from '../permissions/refuse-call.ts';
import { covers, parseRule } from '../permissions/rules.ts';

const NOBODY = 'This needs a person to approve it, and nobody is there to ask.';

export const INITIALIZE: JsonObject = {
  type: 'control_request',
  request_id: 'initialize',
  request: { subtype: 'initialize', hooks: { PreToolUse: [{ hookCallbackIds: ['check'] }] } },
};

function refusalOf(turn: Turn, call: JsonObject): string | undefined {
  const name = text(call.tool_name) ?? '';
  if (name === 'StructuredOutput') return undefined;
  try {
    return refuseCall(turn.grant, parseRule(name)?.name ?? name, fields(call.tool_input), turn.cwd);
  } catch (error) {
    return `This call could not be checked: ${messageOf(error)}`;
  }
}

function decide(turn: Turn, request: JsonObject, checked: string[]): JsonObject {
  const isHook = request.subtype === 'hook_callback';
  const refusal = refusalOf(turn, isHook ? fields(request.input) : { ...request, tool_input: request.input ?? null });
  if (refusal) turn.onNotice(refusal);
  if (isHook) {
    const denial = { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: refusal ?? '' };
    return refusal ? { hookSpecificOutput: denial } : {};
  }
  // Any other question, such as one about a protected file, is meant for a person.
  const isOurs =
    request.decision_reason_type !== 'safetyCheck' &&
    checked.some((name) => covers({ name }, String(request.tool_name)));
  if (refusal || !isOurs) return { behavior: 'deny', message: refusal ?? NOBODY };
  return { behavior: 'allow', updatedInput: request.input ?? null };
}

export function answerControl(turn: Turn, message: JsonObject, checked: string[]): JsonObject {
  const request = fields(message.request);
  const answer: JsonObject =
    request.subtype === 'hook_callback' || request.subtype === 'can_use_tool'
      ? { subtype: 'success', response: decide(turn, request, checked) }
      : { subtype: 'error', error: NOBODY };
  return { type: 'control_response', response: { request_id: message.request_id ?? null, ...answer } };
}
