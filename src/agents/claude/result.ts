// What Claude Code's last line says: what the turn used, and whether it failed.
import type { JsonObject } from '../../expression/types.ts';
import {
  CUT_OFF,
  errorOfStatus,
  LostConversation,
  quotaError,
  sum,
  type Turn,
  TurnError,
  usageSince,
} from '../driver/types.ts';
import { count, fields, list, text } from '../json.ts';
import type { ErrorClass } from '../types.ts';
import { isCut } from './reply.ts';

/** By the `error` field of the message in which Claude Code reports a failed request. */
const ERROR_CLASSES = new Map<string, ErrorClass>([
  ['authentication_failed', 'fatal'],
  ['oauth_org_not_allowed', 'fatal'],
  ['rate_limit', 'transient'],
  ['overloaded', 'transient'],
  ['server_error', 'transient'],
]);

/** The last event of each kind before the result. */
export interface Seen {
  init?: JsonObject;
  assistant?: JsonObject;
  rateLimit?: JsonObject;
}

/** `usage` counts this turn but no subagent. `modelUsage` counts them, and runs on through a continued conversation. */
export function readUsage(turn: Turn, result: JsonObject): JsonObject {
  const models = Object.values(fields(result.modelUsage)).map(fields);
  const totals = {
    inputTokens: sum(...models.flatMap((it) => [it.inputTokens, it.cacheCreationInputTokens, it.cacheReadInputTokens])),
    outputTokens: sum(...models.map((model) => model.outputTokens)),
    costUsd: count(result.total_cost_usd),
  };
  const earlier = turn.session?.totals;
  const share = usageSince(totals, earlier);
  const own = fields(result.usage);
  const ownTokens = {
    inputTokens: sum(own.input_tokens, own.cache_creation_input_tokens, own.cache_read_input_tokens),
    outputTokens: count(own.output_tokens),
  };
  // A conversation that an earlier release stored has no token totals to count from.
  const isCounted = share.inputTokens !== null && (!earlier || 'inputTokens' in fields(earlier));
  // Claude Code makes up a price for a model that it does not know.
  const isGuess = models.some((model) => model.costBasis === 'unknown');
  turn.report.usage = { ...(isCounted ? share : ownTokens), costUsd: isGuess ? null : share.costUsd };
  return totals;
}

/** A plan's allowance for the hours or the week. While paid extra usage stands in for it, it stops nothing. */
function spentAllowance({ assistant = {}, rateLimit }: Seen, status: number | null): JsonObject | undefined {
  const info = fields(rateLimit?.rate_limit_info);
  if (assistant.api_error === 'usage_limit_reached')
    return { ...info, ...fields(fields(assistant.api_error_params).rate_limit_info) };
  const isSpent = info.status === 'rejected' && info.rateLimitType !== undefined && !info.isUsingOverage;
  return isSpent && status === 429 ? info : undefined;
}

export function failureOf(turn: Turn, result: JsonObject, seen: Seen): TurnError | undefined {
  if (result.subtype === 'error_max_budget_usd')
    return new TurnError('fatal', `the turn passed its max_cost_usd of $${turn.limits.maxCostUsd}. Raise the limit`);
  if (result.subtype === 'success' && !result.is_error) {
    const isWhole = !isCut(result.stop_reason) || result.structured_output !== undefined;
    return isWhole ? undefined : new TurnError('other', CUT_OFF);
  }
  const said = text(result.result) || list(result.errors).join('; ') || String(result.subtype);
  if (turn.session && !seen.init && result.subtype === 'error_during_execution') return new LostConversation(said);
  const status = count(result.api_error_status);
  const allowance = spentAllowance(seen, status);
  const resetsAt = count(allowance?.resetsAt);
  if (allowance || seen.assistant?.error === 'billing_error') return quotaError(said, resetsAt && resetsAt * 1000);
  const signalled = ERROR_CLASSES.get(String(seen.assistant?.error));
  return signalled ? new TurnError(signalled, said) : errorOfStatus(status, said);
}
