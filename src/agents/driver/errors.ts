// Several agents pass on a failed request as its status and a sentence, in which a spent quota has no other mark.

import { UNIT_MS } from '../../workflow/duration.ts';
import { errorOfStatus, LONGEST_RETRY_WAIT_MS, quotaError, TurnError } from './types.ts';

const SPENT_QUOTA =
  /insufficient_quota|billing_hard_limit_reached|usage_limit_(reached|exceeded)|UsageLimitError|exceeded your current quota|exhausted your daily quota/i;

/** Google writes "reset after 2h0m0s" or "retry in 31.5s", and OpenAI "try again in 6m0s". */
function waitIn(said: string): number | undefined {
  const written = /(?:reset after|retry in|try again in) ((?:[\d.]+(?:ms|[dhms]))+)/.exec(said)?.[1];
  const parts = [...(written ?? '').matchAll(/([\d.]+)(ms|[dhms])/g)];
  const wait = parts.reduce((total, [, amount, unit = '']) => total + Number(amount) * (UNIT_MS[unit] ?? 0), 0);
  return Math.ceil(wait) || undefined;
}

/** `body` is the provider's own response, where the agent keeps that apart from its `message`. */
export function errorOfRequest(status: number | null | undefined, message: string, body = ''): TurnError {
  if (status !== 429) return errorOfStatus(status, message);
  const said = `${message} ${body}`;
  const wait = waitIn(said);
  if (wait === undefined) return SPENT_QUOTA.test(said) ? quotaError(message) : new TurnError('transient', message);
  const resetsAt = Date.now() + wait;
  if (wait > LONGEST_RETRY_WAIT_MS) return quotaError(message, resetsAt);
  return new TurnError('transient', message, { kind: 'down', resetsAt });
}
