// What an endpoint's refusal means: its reason, whether asking again may help, and when.
import { APICallError } from 'ai';
import { codeOf, messageOf } from '../../errors/refusal.ts';
import { retryTime } from '../../errors/retry-after.ts';
import { startOf } from '../../errors/shorten.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { classOfStatus, LONGEST_RETRY_WAIT_MS, quotaError, TurnError } from '../driver/types.ts';
import { count, fields, parseObject, text } from '../json.ts';

const QUOTA_CODES = new Set(['insufficient_quota', 'billing_hard_limit_reached']);
const PASSING_CODES = new Set(['rate_limit_exceeded', 'rate_limit_error', 'server_error', 'overloaded_error']);

type Headers = Record<string, string | undefined>;

const oneLine = (said: string): string => startOf(said.trim().replace(/\s+/g, ' '), 500);

/** In milliseconds since the epoch. OpenRouter passes a time on in the body. */
function resetOf(error: JsonObject, headers: Headers): number | undefined {
  const times = [
    Date.now() + Number(headers['retry-after-ms']),
    retryTime(headers['retry-after']),
    Number(fields(fields(error.metadata).headers)['X-RateLimit-Reset']),
  ];
  return times.find((time): time is number => Number.isFinite(time));
}

/** OpenRouter says only "Provider returned error", and keeps what the provider said in `metadata.raw`. */
function upstreamReason(raw: Json | undefined): string {
  if (!raw) return '';
  const sent = text(raw) ?? JSON.stringify(raw);
  return `: ${oneLine(text(fields(parseObject(sent)?.error).message) ?? sent)}`;
}

/** `error` is that object of a response, or of a chunk in the middle of one, which has no status or headers. */
export function endpointError(said: string, error: JsonObject, httpStatus?: number, headers: Headers = {}): TurnError {
  const message = said + upstreamReason(fields(error.metadata).raw);
  const status = httpStatus ?? count(error.code);
  const codes = [String(error.code), String(error.type)];
  const resetsAt = resetOf(error, headers);
  const isLongWait = resetsAt !== undefined && resetsAt - Date.now() > LONGEST_RETRY_WAIT_MS;
  if (status === 402 || (status === 429 && isLongWait) || codes.some((code) => QUOTA_CODES.has(code)))
    return quotaError(message, resetsAt);
  if (codes.includes('invalid_api_key')) return new TurnError('fatal', message);
  const isPassing = httpStatus === undefined && codes.some((code) => PASSING_CODES.has(code));
  if (isPassing || classOfStatus(status) === 'transient')
    return new TurnError('transient', message, { kind: 'down', ...(resetsAt !== undefined && { resetsAt }) });
  return new TurnError(classOfStatus(status), message);
}

export function classify(error: unknown, baseUrl: string): TurnError {
  if (error instanceof TurnError) return error;
  if (APICallError.isInstance(error) && (error.statusCode ?? 0) >= 300) {
    const sent = error.responseBody ?? '';
    const body = fields(parseObject(sent)?.error);
    // Servers differ in how they word a refusal, and one that is not in OpenAI's shape still says what to mend.
    const said = text(body.message) ?? (oneLine(sent) || error.message);
    return endpointError(`HTTP ${error.statusCode}: ${said}`, body, error.statusCode, error.responseHeaders);
  }
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (codeOf(cause))
      return new TurnError(
        'transient',
        `the connection to ${new URL(baseUrl).origin} failed: ${cause.message || codeOf(cause)}`,
      );
  }
  return new TurnError('other', messageOf(error));
}
