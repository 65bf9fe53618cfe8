// The API can run commands, so it answers only to whoever holds a token, or to a browser that has signed in.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import { getConnInfo } from '@hono/node-server/conninfo';
import type { Context, Next } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import { BROWSER_LIFE_MS, Credentials, isStartedByRun, SERVER_TOKEN_NAME } from '../access/credentials.ts';
import type { Place } from '../workspace/types.ts';
import type { Addresses } from './addresses.ts';
import { Attempts } from './attempts.ts';

interface Caller {
  via: 'browser' | 'http';
  /** The name of the token or the browser. */
  by: string;
}

export interface Signed {
  Variables: Caller & {
    /** False once the caller's token has been revoked or has expired, for a reply that stays open. */
    isSignedIn: () => boolean;
  };
}

const COOKIE_PREFIX = 'tramline-';

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
const matches = (given: string, secret: string): boolean => timingSafeEqual(digest(given), digest(secret));
const bearerOf = (c: Context): string | undefined => c.req.header('authorization')?.match(/^Bearer +(\S+)$/i)?.[1];

export class Access {
  /** It lasts as long as this server, and is never stored. */
  readonly token = randomBytes(32).toString('hex');
  readonly addresses: Addresses;
  private readonly credentials: Credentials;
  private readonly attempts = new Attempts();
  /** A server that a run started may store no sign-in, so its browsers share this one, which ends with it. */
  private readonly passingSession?: string;

  constructor(place: Place, addresses: Addresses) {
    this.addresses = addresses;
    this.credentials = new Credentials(place);
    this.passingSession = isStartedByRun(place) ? randomBytes(32).toString('hex') : undefined;
  }

  /** A sign-in outlives its server, so its cookie may bear the name of an earlier one's port. */
  private browserOf(c: Context): { name: string; session: string } | undefined {
    for (const [cookie, session] of Object.entries(getCookie(c))) {
      if (!cookie.startsWith(COOKIE_PREFIX)) continue;
      const isPassing = this.passingSession && matches(session, this.passingSession);
      const name = isPassing ? SERVER_TOKEN_NAME : this.credentials.nameOf('browser', session);
      if (name) return { name, session };
    }
    return undefined;
  }

  private callerOf(c: Context): Caller | undefined {
    const bearer = bearerOf(c);
    const token =
      bearer && (matches(bearer, this.token) ? SERVER_TOKEN_NAME : this.credentials.nameOf('token', bearer));
    if (token) return { via: 'http', by: token };
    const browser = this.browserOf(c);
    return browser ? { via: 'browser', by: browser.name } : undefined;
  }

  /**
   * Refuses a caller who has sent too many wrong secrets of this kind, and gives the function that counts one more.
   * Anybody can write `X-Forwarded-For`, so all who come through one proxy share a count.
   */
  private beginAttempt(c: Context, kind: 'token' | 'link'): () => void {
    const caller = `${kind} ${getConnInfo(c).remote.address} ${this.addresses.usedBy(c)?.origin}`;
    const seconds = this.attempts.waitOf(caller);
    if (seconds === 0) return () => this.attempts.noteWrong(caller);
    c.header('Retry-After', String(seconds));
    throw new HTTPException(429, { message: `Too many wrong ${kind}s were tried. Try again in ${seconds} s.` });
  }

  readonly signedInOnly = (c: Context<Signed>, next: Next): Promise<void> => {
    const caller = this.callerOf(c);
    if (caller) {
      c.set('via', caller.via);
      c.set('by', caller.by);
      c.set('isSignedIn', () => this.callerOf(c) !== undefined);
      return next();
    }
    if (bearerOf(c)) this.beginAttempt(c, 'token')();
    c.header('WWW-Authenticate', 'Bearer');
    throw new HTTPException(401, {
      message:
        'The token is missing or wrong. Send one from `tramline serve` or `tramline token create` as "Authorization: Bearer TOKEN", or open a link from `tramline login`.',
    });
  };

  /** The cookie that a link's secret earns. An API token earns none: the browser would outlive its revocation. */
  private sessionFor(c: Context, secret: string): string | undefined {
    if (!matches(secret, this.token)) return this.passingSession ? undefined : this.credentials.redeem(secret)?.secret;
    return this.browserOf(c)?.session ?? this.passingSession ?? this.credentials.issue('browser').secret;
  }

  /** Trades `?token=` on a page's address for the cookie, and takes it out of the address bar. */
  readonly signInByLink = async (c: Context, next: Next): Promise<Response | undefined> => {
    const url = new URL(c.req.url);
    const given = url.searchParams.get('token');
    // Link checkers send HEAD, which must not use a link up.
    if (given === null || c.req.method === 'HEAD') return void (await next());
    const noteWrong = this.beginAttempt(c, 'link');
    const { origin, protocol } = this.addresses.usedBy(c) ?? url;
    const session = this.sessionFor(c, given);
    // A browser shares cookies between the ports of a host, so each server names its own.
    const name = COOKIE_PREFIX + this.addresses.port;
    const maxAge = BROWSER_LIFE_MS / 1000;
    const secure = protocol === 'https:';
    if (!session) noteWrong();
    else setCookie(c, name, session, { httpOnly: true, sameSite: 'Strict', path: '/', maxAge, secure });
    url.searchParams.delete('token');
    // The page that asks for the token reads this.
    const hash = session || this.browserOf(c) ? '' : '#wrong-token';
    // Absolute, because a path that starts with two slashes would name another host.
    return c.redirect(`${origin}${url.pathname}${url.search}${hash}`, 303);
  };

  close(): void {
    this.credentials.close();
  }
}
