import { join } from 'node:path';
import { serveStatic } from '@hono/node-server/serve-static';
import { OpenAPIHono } from '@hono/zod-openapi';
import type { Context, MiddlewareHandler, Next } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { HTTPException } from 'hono/http-exception';
import { secureHeaders } from 'hono/secure-headers';
import type { Tramline } from '../app/api.ts';
import { Refusal } from '../errors/refusal.ts';
import { createMcpHandler } from '../mcp/http.ts';
import { PACKAGE_ROOT, version } from '../workspace/installation.ts';
import type { Access, Signed } from './access.ts';
import { createApi } from './api.ts';
import { failure } from './failure.ts';
import { hookHandler } from './hooks.ts';
import { exactNumbers } from './numbers.ts';

const WEB_ROOT = join(PACKAGE_ROOT, 'dist', 'web');
const SELF = ["'self'"];
const NONE = ["'none'"];

const pageHeaders = secureHeaders({
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    fontSrc: SELF,
    connectSrc: SELF,
    formAction: SELF,
    baseUri: NONE,
    frameAncestors: NONE,
  },
});

/** The API's replies hold what agents and commands wrote. Opened as a page, such a reply can do nothing. */
function inertReply(c: Context, next: Next): Promise<void> {
  c.header('Content-Security-Policy', "default-src 'none'; frame-ancestors 'none'; sandbox");
  c.header('X-Content-Type-Options', 'nosniff');
  c.header('Cross-Origin-Resource-Policy', 'same-origin');
  c.header('Cache-Control', 'no-store');
  return next();
}

/** `bodyLimit` copies a request that states no length, and Node's `Request` cannot copy the adapter's stand-in for one. */
function nativeRequest(c: Context, next: Next): Promise<void> {
  const { url, method, headers, signal } = c.req.raw;
  if (method !== 'GET' && !headers.has('content-length'))
    c.req.raw = new Request(url, { method, headers, signal, body: c.req.raw.body, duplex: 'half' });
  return next();
}

const limitBody = bodyLimit({
  maxSize: 16 * 1024 * 1024,
  onError(): never {
    throw new HTTPException(413, { message: 'The body is over the limit of 16 MiB. Pass large data as a file path.' });
  },
});

function noSuchRoute(c: Context): never {
  throw new Refusal('not-found', `There is no route ${c.req.method} ${c.req.path}. See /api/openapi.json.`);
}

function cached(policy: string): MiddlewareHandler {
  return (c: Context, next: Next): Promise<void> => {
    c.header('Cache-Control', policy);
    return next();
  };
}

/** All that the server answers: the API, MCP and the browser app. */
export function createApp(tramline: Tramline, access: Access, closing: AbortSignal): OpenAPIHono<Signed> {
  const app = new OpenAPIHono<Signed>();
  app.onError(failure);
  app.post('/hooks/:workflow/:name', hookHandler(tramline.triggers));
  app.use(access.addresses.ownOnly);

  for (const path of ['/api/*', '/mcp/*']) app.use(path, inertReply, access.signedInOnly, nativeRequest, limitBody);
  app.use('/api/*', exactNumbers);
  app.route('/api', createApi(tramline, closing));
  app.openAPIRegistry.registerComponent('securitySchemes', 'token', { type: 'http', scheme: 'bearer' });
  app.doc31('/api/openapi.json', {
    openapi: '3.1.0',
    info: { title: 'Tramline', version: version() },
    security: [{ token: [] }],
  });
  const mcp = createMcpHandler(tramline);
  app.all('/mcp', async (c) => {
    const response = await mcp(c.req.raw, c.get('by'));
    return c.newResponse(response.body, response);
  });
  for (const path of ['/api/*', '/mcp/*']) app.all(path, noSuchRoute);

  // The app's own files hold no data, so they need no token. The name of each asset has its hash in it.
  app.use(pageHeaders);
  app.get('/assets/*', cached('max-age=31536000, immutable'), serveStatic({ root: WEB_ROOT }), noSuchRoute);
  app.get('*', cached('no-store'), access.signInByLink, serveStatic({ path: join(WEB_ROOT, 'index.html') }));
  app.all('*', noSuchRoute);
  return app;
}
