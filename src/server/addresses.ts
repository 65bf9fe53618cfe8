// The addresses that the server answers to.
import type { Context, Next } from 'hono';
import { Refusal } from '../errors/refusal.ts';

export class Addresses {
  readonly port: string;
  private readonly direct: URL[];
  private readonly outside?: URL;

  /** `url` is where the server listens, and `publicUrl` where a proxy or a tunnel does. */
  constructor(url: string, publicUrl?: string) {
    const port = new URL(url).port || '80';
    this.port = port;
    this.direct = [url, `http://127.0.0.1:${port}`, `http://localhost:${port}`].map((each) => new URL(each));
    this.outside = publicUrl === undefined ? undefined : new URL(publicUrl);
  }

  /** The address that the caller used, or nothing if `Host` names another server. */
  usedBy(c: Context): URL | undefined {
    const { outside } = this;
    const host = c.req.header('host')?.toLowerCase();
    const direct = this.direct.find((address) => address.host === host);
    if (!outside) return direct;
    // Some proxies put their target in `Host`, and nginx's `$host` leaves out the port.
    if (direct) return c.req.header('x-forwarded-proto') === 'https' ? outside : direct;
    const port = outside.port || (outside.protocol === 'https:' ? '443' : '80');
    return host === outside.hostname || host === `${outside.hostname}:${port}` ? outside : undefined;
  }

  /** Refuses a foreign `Host` (DNS rebinding) or `Origin` (a request from another site's page). */
  readonly ownOnly = (c: Context, next: Next): Promise<void> => {
    const origins = [...new Set([this.outside ?? [], this.direct].flat().map(({ origin }) => origin))];
    const own = origins.join(' or ');
    if (!this.usedBy(c)) {
      const advice = this.outside ? '' : ' Behind a proxy, give its address to `tramline serve --public-url`.';
      throw new Refusal('forbidden', `The Host header names another server. Use ${own}.${advice}`);
    }
    const origin = c.req.header('origin');
    if (origin !== undefined && !origins.includes(origin)) {
      throw new Refusal('forbidden', `The request comes from a foreign Origin. Only pages of ${own} may call.`);
    }
    return next();
  };
}
