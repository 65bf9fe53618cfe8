import type { Json, JsonObject } from '../../expression/types.ts';
import type { Turn } from '../driver/types.ts';
import { contentText, fields, list, text } from '../json.ts';
import { allowsTool } from '../permissions/rules.ts';

/** The protocol's kinds of tool call, and the tools of which a node needs one to make such a call. */
const KINDS = new Map([
  ['read', ['Read', 'Glob']],
  ['search', ['Grep', 'Glob', 'WebSearch']],
  ['edit', ['Edit', 'Write']],
  ['delete', ['Edit', 'Write']],
  ['move', ['Edit', 'Write']],
  ['execute', ['Bash']],
  ['fetch', ['WebFetch', 'WebSearch']],
]);

function describeCall(turn: Turn, call: JsonObject): [name: string, input: Json] {
  const names = KINDS.get(String(call.kind)) ?? [];
  const name = names.find((tool) => allowsTool(turn.grant, tool)) ?? names[0];
  return [name ?? text(call.title) ?? 'tool', call.rawInput ?? { title: call.title ?? null }];
}

function outputOf({ content, rawOutput }: JsonObject): string {
  const blocks = list(content).flatMap((item) => fields(item).content ?? []);
  return blocks.length > 0 || !rawOutput ? contentText(blocks) : (text(rawOutput) ?? JSON.stringify(rawOutput));
}

export function answerPermission(turn: Turn, params: JsonObject): JsonObject {
  const call = fields(params.toolCall);
  const needed = KINDS.get(String(call.kind));
  const isAllowed = !needed || needed.some((tool) => allowsTool(turn.grant, tool));
  if (!isAllowed) {
    turn.activity.toolEnded(String(call.toolCallId));
    turn.onToolDenied(...describeCall(turn, call));
  }
  // Never "always", which the agent might save in the user's settings.
  const wanted = isAllowed ? 'allow_once' : 'reject_once';
  const optionId = fields(list(params.options).find((option) => fields(option).kind === wanted)).optionId;
  return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
}

/** Gives a function that takes each update of a tool call, and says whether it is that call's first. */
export function followToolCalls(turn: Turn): (update: JsonObject) => boolean {
  const calls = new Map<string, { call: JsonObject; printed: string; isAnnounced: boolean }>();
  return (update) => {
    const id = String(update.toolCallId);
    const isNew = !calls.has(id);
    const known = calls.get(id) ?? { call: {}, printed: '', isAnnounced: false };
    calls.set(id, known);
    const call = Object.assign(known.call, update);
    // pi's adapter sends a command's output in pieces, as that of a terminal.
    known.printed += text(fields(fields(update._meta).terminal_output).data) ?? '';
    const isOver = call.status === 'completed' || call.status === 'failed';
    if (isOver) turn.activity.toolEnded(id);
    else if (call.status === 'in_progress' || call.kind === 'execute') turn.activity.toolStarted(id);
    // Some agents announce a call before they have its arguments.
    const isEarly =
      call.status === 'pending' && call.rawInput && Object.keys(fields(call.rawInput)).every((key) => key === 'cwd');
    if (!known.isAnnounced && !isEarly) {
      known.isAnnounced = true;
      turn.onTool(...describeCall(turn, call), id);
    }
    if (isOver) {
      turn.onToolResult(id, known.printed || outputOf(call), call.status === 'failed');
      calls.set(id, { call: { status: call.status ?? null }, printed: '', isAnnounced: true });
    }
    return isNew;
  };
}
