import { codeOf } from '../errors/refusal.ts';
import { retryTime } from '../errors/retry-after.ts';
import { resolveSecret } from '../workspace/named-secrets.ts';
import type { Config, HttpTarget, Place } from '../workspace/types.ts';
import { FORMATS } from './formats.ts';
import { standardWebhook } from './signature.ts';
import type { Delivery, Failure } from './types.ts';

const TIMEOUT_MS = 15_000;

/** `fetch` refuses a URL that has a user or a password, which is how a protected ntfy topic is often written. */
function withoutLogin(address: string): { url: URL; login: Record<string, string> } {
  const url = new URL(address);
  if (!url.username && !url.password) return { url, login: {} };
  const pair = Buffer.from(decodeURIComponent(`${url.username}:${url.password}`)).toString('base64');
  return { url: Object.assign(url, { username: '', password: '' }), login: { authorization: `Basic ${pair}` } };
}

function signatureOf(secret: string, id: string, body: string): Record<string, string> {
  const now = new Date();
  return {
    'webhook-timestamp': String(Math.floor(now.getTime() / 1000)),
    'webhook-signature': standardWebhook(secret).sign(id, now, body),
  };
}

function failureOf({ ok, status, headers }: Response): Failure | undefined {
  if (ok) return undefined;
  const advice = status >= 300 && status < 400 ? ' A redirect is not followed: give the address that it leads to.' : '';
  const waitMs = (retryTime(headers.get('retry-after')) ?? 0) - Date.now();
  const retry = status === 410 ? 'never' : waitMs > 0 ? waitMs : undefined;
  return { why: `It answered ${status}.${advice}`, retry };
}

/** An error's own message may quote the URL. */
function unreachable(error: unknown): Failure {
  if (error instanceof Error && error.name === 'TimeoutError')
    return { why: `It did not answer within ${TIMEOUT_MS / 1000} s.`, timedOut: true };
  const code = error instanceof Error ? codeOf(error.cause) : undefined;
  return { why: `It could not be reached${code ? ` (${code})` : ''}.`, timedOut: code === 'UND_ERR_CONNECT_TIMEOUT' };
}

/** Resolves the target's secrets once, and gives the function that sends to it. */
export async function httpSender(
  target: HttpTarget,
  place: Place,
  config: Config,
): Promise<(delivery: Delivery) => Promise<Failure | undefined>> {
  const address = target.url ?? (await resolveSecret(target.urlSecret ?? '', place, config)).trim();
  if (!/^https?:\/\//i.test(address) || !URL.canParse(address))
    throw new Error(`The secret ${target.urlSecret} is not a URL that starts with http:// or https://.`);
  const { url, login } = withoutLogin(address);
  const secret = target.secret && (await resolveSecret(target.secret, place, config));
  return (delivery) => {
    const { body, ...format } = FORMATS[target.type](delivery);
    const signature = secret && signatureOf(secret, delivery.id, body);
    const headers = { ...format.headers, ...login, 'webhook-id': delivery.id, ...signature };
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    return fetch(url, { method: 'POST', headers, body, redirect: 'manual', signal }).then((response) => {
      response.body?.cancel().catch(() => {});
      return failureOf(response);
    }, unreachable);
  };
}
