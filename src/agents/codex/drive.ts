import { join } from 'node:path';
import { glob } from 'tinyglobby';
import type { Json, JsonObject } from '../../expression/types.ts';
import { agentHome, readLog } from '../driver/own-records.ts';
import { startAgent } from '../driver/program.ts';
import { classOfStatus, type Turn, TurnError, usageSince } from '../driver/types.ts';
import { count, fields, text } from '../json.ts';
import type { ErrorClass } from '../types.ts';
import { codexLaunch } from './arguments.ts';

const ERROR_CLASSES = new Map<string, ErrorClass>([
  ['unauthorized', 'fatal'],
  ['usage_limit_exceeded', 'fatal'],
  ['rate_limit_exceeded', 'transient'],
  ['server_overloaded', 'transient'],
  ['internal_server_error', 'transient'],
  ['http_connection_failed', 'transient'],
  ['response_stream_connection_failed', 'transient'],
  ['response_stream_disconnected', 'transient'],
  ['response_too_many_failed_attempts', 'transient'],
]);

/** `turn.failed` has only a message. The kind of error and its status are in the thread's own log. */
async function classOfFailure(turn: Turn, thread: string): Promise<ErrorClass> {
  const cwd = join(agentHome(turn, 'CODEX_HOME', '.codex'), 'sessions');
  const [file] = /^[\w-]+$/.test(thread) ? await glob(`**/*${thread}.jsonl`, { cwd, absolute: true }) : [];
  const info = readLog(file)
    .map((entry) => fields(fields(entry.payload).error).codex_error_info)
    .findLast(Boolean);
  const [kind = '', detail] = typeof info === 'string' ? [info] : (Object.entries(fields(info))[0] ?? []);
  const status = count(fields(detail).http_status_code);
  return status === null ? (ERROR_CLASSES.get(kind) ?? 'other') : classOfStatus(status);
}

function toolOf(item: JsonObject): [string, Json] | undefined {
  if (item.type === 'command_execution') return ['Bash', { command: item.command ?? null }];
  if (item.type === 'file_change') return ['Edit', { changes: item.changes ?? null }];
  if (item.type === 'web_search') return ['WebSearch', { query: item.query ?? null }];
  return item.type === 'mcp_tool_call' ? [`mcp__${item.server}__${item.tool}`, item.arguments ?? null] : undefined;
}

function readItem(turn: Turn, item: JsonObject, isComplete: boolean, announced: Set<string>): void {
  const id = String(item.id);
  const tool = toolOf(item);
  if (tool && !announced.has(id)) {
    announced.add(id);
    turn.activity.toolStarted(id);
    turn.onTool(...tool);
  }
  if (!isComplete) return;
  turn.activity.toolEnded(id);
  // An item of this type is a warning: a failure is `turn.failed`.
  if (item.type === 'error') turn.onNotice(String(item.message));
  if (item.type === 'agent_message') {
    turn.onText(`${turn.report.text && '\n'}${text(item.text) ?? ''}`);
    turn.report.text = text(item.text) ?? '';
  }
}

export async function driveCodex(turn: Turn): Promise<void> {
  const { args, env } = await codexLaunch(turn);
  const program = startAgent(turn, args, env);
  program.endInput(turn.prompt);
  const announced = new Set<string>();
  let thread = '';
  let last: JsonObject | undefined;
  try {
    for await (const event of program.messages) {
      // Without this exception, an agent that reconnects for ever would never be idle.
      if (event.type === 'error') turn.onNotice(String(event.message));
      else turn.activity.progress();
      if (event.type === 'thread.started') thread = String(event.thread_id);
      if (event.item) readItem(turn, fields(event.item), event.type === 'item.completed', announced);
      if (event.type === 'turn.completed' || event.type === 'turn.failed') {
        last = event;
        break;
      }
    }
    if (!last) throw await program.died();
  } finally {
    await program.close(last !== undefined);
  }
  if (last.type === 'turn.failed')
    throw new TurnError(await classOfFailure(turn, thread), text(fields(last.error).message) ?? 'the turn failed');
  const usage = fields(last.usage);
  const totals = { inputTokens: count(usage.input_tokens), outputTokens: count(usage.output_tokens), costUsd: null };
  turn.report.usage = usageSince(totals, turn.session?.totals);
  turn.report.session = { id: thread, totals };
}
