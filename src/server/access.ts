// The API can run commands, so it answers only to its own address and to whoever holds its token.
import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import type { Context, MiddlewareHandler, Next } from 'hono';
import { getCookie, setCookie } from 'hono/cookie';
import { HTTPException } from 'hono/http-exception';
import { Refusal } from '../errors/refusal.ts';

export interface Signed {
  Variables: { via: 'browser' | 'http' };
}

export interface Access {
  token: string;
  /** Refuses a foreign `Host` (DNS rebinding) or `Origin` (a request from another site's page). */
  ownAddressOnly: MiddlewareHandler;
  signedInOnly: MiddlewareHandler<Signed>;
  /** Trades `?token=` on a page's address for the cookie, and takes it out of the address bar. */
  signInByLink: MiddlewareHandler;
}

const digest = (text: string): Buffer => createHash('sha256').update(text).digest();
const matches = (given: string | undefined, secret: string): boolean =>
  given !== undefined && timingSafeEqual(digest(given), digest(secret));

export function createAccess(port: number): Access {
  const token = randomBytes(32).toString('hex');
  const session = randomBytes(32).toString('hex');
  // A browser shares cookies between the ports of a host, so each server names its own.
  const cookieName = `tramline-${port}`;
  const addresses = ['127.0.0.1', 'localhost'].map((name) => new URL(`http://${name}:${port}`));
  const own = addresses.map(({ origin }) => origin).join(' or ');

  return {
    token,
    ownAddressOnly(c: Context, next: Next): Promise<void> {
      const host = c.req.header('host')?.toLowerCase();
      if (!addresses.some((address) => address.host === host)) {
        throw new Refusal('forbidden', `The Host header names another server. Use ${own}.`);
      }
      const origin = c.req.header('origin');
      if (origin !== undefined && !addresses.some((address) => address.origin === origin)) {
        throw new Refusal('forbidden', `The request comes from a foreign Origin. Only pages of ${own} may call.`);
      }
      return next();
    },
    signedInOnly(c: Context<Signed>, next: Next): Promise<void> {
      if (matches(c.req.header('authorization')?.match(/^Bearer +(\S+)$/i)?.[1], token)) c.set('via', 'http');
      else if (matches(getCookie(c, cookieName), session)) c.set('via', 'browser');
      else {
        c.header('WWW-Authenticate', 'Bearer');
        throw new HTTPException(401, {
          message:
            'The token is missing or wrong. Send the one that `tramline serve` printed as "Authorization: Bearer TOKEN", or open its link.',
        });
      }
      return next();
    },
    async signInByLink(c: Context, next: Next): Promise<Response | undefined> {
      const url = new URL(c.req.url);
      const given = url.searchParams.get('token');
      if (given === null) return void (await next());
      if (matches(given, token)) setCookie(c, cookieName, session, { httpOnly: true, sameSite: 'Strict', path: '/' });
      url.searchParams.delete('token');
      // The page that asks for the token reads this.
      const isSignedIn = matches(given, token) || matches(getCookie(c, cookieName), session);
      const hash = isSignedIn ? '' : '#wrong-token';
      // Absolute, because a path that starts with two slashes would name another host.
      return c.redirect(`http://${c.req.header('host')}${url.pathname}${url.search}${hash}`, 303);
    },
  };
}
