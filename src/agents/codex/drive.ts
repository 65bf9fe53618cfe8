import type { Json, JsonObject } from '../../expression/types.ts';
import { type AgentProgram, startAgent } from '../driver/program.ts';
import { LostConversation, type Turn, usageSince } from '../driver/types.ts';
import { contentText, count, fields, text } from '../json.ts';
import { codexLaunch } from './arguments.ts';
import { failureOf, threadLog } from './failure.ts';

function toolOf(item: JsonObject): [string, Json] | undefined {
  if (item.type === 'command_execution') return ['Bash', { command: item.command ?? null }];
  if (item.type === 'file_change') return ['Edit', { changes: item.changes ?? null }];
  if (item.type === 'web_search') return ['WebSearch', { query: item.query ?? null }];
  return item.type === 'mcp_tool_call' ? [`mcp__${item.server}__${item.tool}`, item.arguments ?? null] : undefined;
}

function outputOf(item: JsonObject): string {
  const failure = text(fields(item.error).message);
  return text(item.aggregated_output) ?? failure ?? contentText(fields(item.result).content);
}

function readUsage(turn: Turn, thread: string, usage: JsonObject): void {
  const totals = { inputTokens: count(usage.input_tokens), outputTokens: count(usage.output_tokens), costUsd: null };
  turn.report.usage = usageSince(totals, turn.session?.totals);
  turn.report.session = { id: thread, totals };
}

async function deathOf(turn: Turn, program: AgentProgram, thread: string): Promise<Error> {
  const death = await program.died();
  const isLost = turn.session && !thread && (await threadLog(turn, String(turn.session.id))).length === 0;
  return isLost ? new LostConversation(death.message) : death;
}

function readItem(turn: Turn, item: JsonObject, isComplete: boolean, announced: Set<string>): void {
  const id = String(item.id);
  const tool = toolOf(item);
  if (tool && !announced.has(id)) {
    announced.add(id);
    turn.activity.toolStarted(id);
    turn.onTool(...tool, id);
  }
  if (!isComplete) return;
  turn.activity.toolEnded(id);
  if (tool) turn.onToolResult(id, outputOf(item), item.status === 'failed' || item.status === 'declined');
  // An item of this type is a warning: a failure is `turn.failed`.
  if (item.type === 'error') turn.onNotice(String(item.message));
  if (item.type === 'agent_message') {
    turn.onText(`${turn.report.text && '\n'}${text(item.text) ?? ''}`);
    turn.report.text = text(item.text) ?? '';
  }
}

export async function driveCodex(turn: Turn): Promise<void> {
  const { args, env, input } = await codexLaunch(turn);
  const program = startAgent(turn, args, env);
  program.endInput(input);
  const announced = new Set<string>();
  let thread = '';
  let last: JsonObject | undefined;
  try {
    for await (const event of program.messages) {
      // Without this exception, an agent that reconnects for ever would never be idle.
      if (event.type === 'error') turn.onNotice(String(event.message));
      else turn.activity.progress();
      if (event.type === 'thread.started') {
        thread = turn.report.sessionId = String(event.thread_id);
        turn.report.session = { ...turn.session, id: thread };
      }
      if (event.item) readItem(turn, fields(event.item), event.type === 'item.completed', announced);
      if (event.type === 'turn.completed' || event.type === 'turn.failed') {
        last = event;
        break;
      }
    }
    if (!last) throw await deathOf(turn, program, thread);
  } finally {
    await program.close(last !== undefined);
  }
  if (last.type === 'turn.completed') return readUsage(turn, thread, fields(last.usage));
  const log = await threadLog(turn, thread);
  const used = log.map((entry) => fields(entry.info).total_token_usage).findLast(Boolean);
  if (used) readUsage(turn, thread, fields(used));
  throw failureOf(log, text(fields(last.error).message) ?? 'the turn failed');
}
