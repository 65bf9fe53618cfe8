import type { JsonObject } from '../../expression/types.ts';
import { startAgent } from '../driver/program.ts';
import { classOfStatus, sum, type Turn, TurnError, usageSince } from '../driver/types.ts';
import { count, fields, list, text } from '../json.ts';
import { patternsOf, reachedBy, serverPartsOf } from '../permissions/grant.ts';
import type { ErrorClass } from '../types.ts';
import { claudeArguments, claudeEnvironment } from './arguments.ts';

/** By the `error` field of the message in which Claude Code reports a failed request. */
const ERROR_CLASSES = new Map<string, ErrorClass>([
  ['authentication_failed', 'fatal'],
  ['oauth_org_not_allowed', 'fatal'],
  ['billing_error', 'fatal'],
  ['rate_limit', 'transient'],
  ['overloaded', 'transient'],
  ['server_error', 'transient'],
]);

function readAssistant(turn: Turn, event: JsonObject): void {
  const message = fields(event.message);
  const model = text(message.model);
  if (model && model !== '<synthetic>' && !event.parent_tool_use_id) turn.report.model = model;
  for (const block of list(message.content).map(fields)) {
    if (block.type !== 'tool_use' || block.name === 'StructuredOutput') continue;
    // A subagent is a model, which can stall like any other.
    if (block.name !== 'Agent' && block.name !== 'Task') turn.activity.toolStarted(String(block.id));
    turn.onTool(String(block.name), block.input ?? null);
  }
}

function checkServers(event: JsonObject): void {
  const failed = list(event.mcp_servers)
    .map(fields)
    .find((server) => server.status === 'failed' || server.status === 'needs-auth');
  if (failed) throw new TurnError('other', `the mcp server "${failed.name}" did not connect (${failed.status})`);
}

function readResult(turn: Turn, result: JsonObject): void {
  const usage = fields(result.usage);
  const total = count(result.total_cost_usd);
  const spent = usageSince({ inputTokens: null, outputTokens: null, costUsd: total }, turn.session?.totals).costUsd;
  // Claude Code makes up a price for a model that it does not know.
  const isGuess = Object.values(fields(result.modelUsage)).some((model) => fields(model).costBasis === 'unknown');
  turn.report.usage = {
    inputTokens: sum(usage.input_tokens, usage.cache_creation_input_tokens, usage.cache_read_input_tokens),
    outputTokens: count(usage.output_tokens),
    costUsd: isGuess ? null : spent,
  };
  turn.report.session = { id: result.session_id ?? null, totals: { costUsd: total } };
  const structured = result.structured_output;
  turn.report.text = structured === undefined ? (text(result.result) ?? '') : JSON.stringify(structured);
}

function failureOf(turn: Turn, result: JsonObject, signalled: ErrorClass | undefined): TurnError | undefined {
  if (result.subtype === 'error_max_budget_usd')
    return new TurnError('fatal', `the turn passed its max_cost_usd of $${turn.limits.maxCostUsd}. Raise the limit`);
  if (result.subtype === 'success' && !result.is_error) return undefined;
  const said = text(result.result) || list(result.errors).join('; ') || String(result.subtype);
  return new TurnError(signalled ?? classOfStatus(count(result.api_error_status)), said);
}

/** The tools and MCP servers of which the turn has only a part. */
function gatedTools({ grant, servers }: Turn): string[] {
  const partial = servers.filter(({ name }) => serverPartsOf(grant, [name]).length > 0);
  const patterned = patternsOf(grant).flatMap(reachedBy);
  return [...new Set([...patterned, ...partial.map(({ name }) => `mcp__${name}`)])];
}

export async function driveClaude(turn: Turn): Promise<void> {
  const gated = gatedTools(turn);
  const control = gated.length > 0 ? await import('./control.ts') : undefined;
  const program = startAgent(turn, claudeArguments(turn, gated), claudeEnvironment(turn));
  if (control) program.send(control.INITIALIZE);
  else program.endInput(turn.prompt);

  let result: JsonObject | undefined;
  let signalled: ErrorClass | undefined;
  let isQuotaSpent = false;
  try {
    for await (const event of program.messages) {
      if (event.type !== 'keep_alive') turn.activity.progress();
      if (event.type === 'stream_event') {
        const delta = text(fields(fields(event.event).delta).text);
        if (delta && !event.parent_tool_use_id) turn.onText(delta);
      } else if (event.type === 'assistant') {
        readAssistant(turn, event);
        signalled = ERROR_CLASSES.get(String(event.error));
      } else if (event.type === 'user') {
        for (const block of list(fields(event.message).content))
          turn.activity.toolEnded(String(fields(block).tool_use_id));
      } else if (event.type === 'system' && event.subtype === 'init') {
        checkServers(event);
      } else if (event.type === 'rate_limit_event') {
        const info = fields(event.rate_limit_info);
        // A plan's allowance for the hours or the week, which no retry outlasts.
        isQuotaSpent = info.status === 'rejected' && info.rateLimitType !== undefined;
      } else if (control && event.type === 'control_response') {
        const { subtype, error } = fields(event.response);
        if (subtype !== 'success') throw new TurnError('fatal', `it cannot be held to tool patterns: ${error}`);
        program.send(control.promptMessage(turn.prompt));
      } else if (control && event.type === 'control_request') {
        program.send(control.answerControl(turn, event, gated));
      } else if (event.type === 'result') {
        result = event;
        break;
      }
    }
    if (!result) throw await program.died();
    readResult(turn, result);
    const failure = failureOf(turn, result, isQuotaSpent ? 'fatal' : signalled);
    if (failure) throw failure;
  } finally {
    await program.close(result !== undefined);
  }
}
