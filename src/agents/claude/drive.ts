import type { Json, JsonObject } from '../../expression/types.ts';
import { jsonLine } from '../driver/lines.ts';
import { startAgent } from '../driver/program.ts';
import { LostConversation, type Turn, TurnError } from '../driver/types.ts';
import { contentText, count, fields, list, text } from '../json.ts';
import { patternsOf, reachedBy, serverPartsOf } from '../permissions/grant.ts';
import { CLAUDE_ENVIRONMENT, claudeArguments } from './arguments.ts';
import { looksTyped, promptMessage } from './prompt.ts';
import { type ReplyParts, replyParts } from './reply.ts';
import { failureOf, readUsage, type Seen } from './result.ts';

function readAssistant(turn: Turn, event: JsonObject): void {
  const message = fields(event.message);
  const model = text(message.model);
  if (model && model !== '<synthetic>' && !event.parent_tool_use_id) turn.report.model = model;
  for (const block of list(message.content).map(fields)) {
    if (block.type !== 'tool_use' || block.name === 'StructuredOutput') continue;
    // A subagent is a model, which can stall like any other.
    if (block.name !== 'Agent' && block.name !== 'Task') turn.activity.toolStarted(String(block.id));
    turn.onTool(String(block.name), block.input ?? null, String(block.id));
  }
}

function readToolResults(turn: Turn, event: JsonObject): void {
  for (const block of list(fields(event.message).content).map(fields)) {
    if (block.type !== 'tool_result') continue;
    turn.activity.toolEnded(String(block.tool_use_id));
    turn.onToolResult(String(block.tool_use_id), contentText(block.content), block.is_error === true);
  }
}

function keepSession(turn: Turn, event: JsonObject, totals: Json | undefined): void {
  turn.report.sessionId = text(event.session_id) ?? turn.report.sessionId;
  turn.report.session = { id: turn.report.sessionId ?? null, totals: totals ?? null };
}

function readInit(turn: Turn, event: JsonObject): void {
  const failed = list(event.mcp_servers)
    .map(fields)
    .find((server) => server.status === 'failed' || server.status === 'needs-auth');
  if (failed) throw new TurnError('other', `the mcp server "${failed.name}" did not connect (${failed.status})`);
  keepSession(turn, event, turn.session?.totals);
}

/** Claude Code would try a refused credential for minutes. It gets one more try, as it may have renewed a token. */
function readRetry(turn: Turn, event: JsonObject, previous: JsonObject | undefined): void {
  const why = event.error_status ? `HTTP ${event.error_status}` : 'no connection';
  const isRefused = (retry?: JsonObject): boolean => retry?.error === 'authentication_failed';
  if (isRefused(event) && isRefused(previous) && event.attempt !== 1)
    throw new TurnError('fatal', `its credential was refused (${why}). Sign in with claude, or correct its key`);
  const seconds = Math.ceil((count(event.retry_delay_ms) ?? 0) / 1000);
  turn.onNotice(`A request failed (${why}), and is sent again in ${seconds} s.`);
}

function readResult(turn: Turn, result: JsonObject, seen: Seen, parts: ReplyParts): void {
  const totals = readUsage(turn, result);
  for (const denial of list(result.permission_denials).map(fields))
    turn.onToolDenied(String(denial.tool_name), denial.tool_input ?? null);
  const failure = failureOf(turn, result, seen);
  if (failure instanceof LostConversation) throw failure;
  keepSession(turn, result, totals);
  turn.report.text = parts.whole(result);
  if (failure) throw failure;
}

/** The tools and MCP servers of which the turn has only a part. Each of their calls is put to Tramline. */
function checkedTools({ grant, servers }: Turn): string[] {
  const partial = servers.filter(({ name }) => serverPartsOf(grant, [name]).length > 0);
  const patterned = patternsOf(grant).flatMap(reachedBy);
  return [...new Set([...patterned, ...partial.map(({ name }) => `mcp__${name}`)])];
}

export async function driveClaude(turn: Turn): Promise<void> {
  const checked = checkedTools(turn);
  const control = checked.length > 0 ? await import('./control.ts') : undefined;
  const program = startAgent(turn, claudeArguments(turn, checked), CLAUDE_ENVIRONMENT);
  if (control) program.send(control.INITIALIZE);
  else program.endInput(looksTyped(turn.prompt) ? jsonLine(promptMessage(turn.prompt)) : turn.prompt);

  const seen: Seen = {};
  const parts = replyParts();
  let retry: JsonObject | undefined;
  let result: JsonObject | undefined;
  let death: TurnError;
  try {
    for await (const event of program.messages) {
      if (event.type !== 'keep_alive') turn.activity.progress();
      if (!event.parent_tool_use_id) parts.read(event);
      if (event.type === 'stream_event') {
        const delta = text(fields(fields(event.event).delta).text);
        if (delta && !event.parent_tool_use_id) turn.onText(delta);
      } else if (event.type === 'assistant') {
        readAssistant(turn, event);
        seen.assistant = event;
      } else if (event.type === 'user') {
        readToolResults(turn, event);
      } else if (event.type === 'system' && event.subtype === 'init') {
        readInit(turn, event);
        seen.init = event;
      } else if (event.type === 'system' && event.subtype === 'api_retry') {
        readRetry(turn, event, retry);
        retry = event;
      } else if (event.type === 'rate_limit_event') {
        seen.rateLimit = event;
      } else if (control && event.type === 'control_response') {
        const { subtype, error } = fields(event.response);
        if (subtype !== 'success') throw new TurnError('fatal', `it cannot be held to tool patterns: ${error}`);
        program.send(promptMessage(turn.prompt));
      } else if (control && event.type === 'control_request') {
        program.send(control.answerControl(turn, event, checked));
      } else if (event.type === 'result') {
        result = event;
        return readResult(turn, result, seen, parts);
      }
    }
    death = await program.died();
  } finally {
    await program.close(result !== undefined);
  }
  // Its validator knows one dialect of JSON Schema. The prompt states the schema too, and the reply is checked here.
  if (!turn.schema || seen.init || !death.message.includes('--json-schema')) throw death;
  turn.onNotice('Claude Code does not take this schema, so it is given in the prompt alone.');
  await driveClaude({ ...turn, schema: undefined });
}
