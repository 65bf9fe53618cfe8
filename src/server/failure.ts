import type { z } from '@hono/zod-openapi';
import type { Context } from 'hono';
import { HTTPException } from 'hono/http-exception';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { messageOf, Refusal, type RefusalKind } from '../errors/refusal.ts';

const STATUSES: Record<RefusalKind, ContentfulStatusCode> = {
  usage: 400,
  forbidden: 403,
  'not-found': 404,
  conflict: 409,
  failed: 409,
  invalid: 422,
};

const KINDS: Partial<Record<number, string>> = { 401: 'unauthorized', 413: 'too-large', 429: 'too-many' };

/** Turns whatever a route threw into the API's one shape of error. */
export function failure(error: Error, c: Context): Response {
  if (error instanceof Refusal) {
    return c.json({ error: error.message, kind: error.kind, diagnostics: error.diagnostics }, STATUSES[error.kind]);
  }
  if (error instanceof HTTPException) {
    const message =
      error.status === 415 ? 'Send the body as JSON, with Content-Type: application/json.' : error.message;
    return c.json({ error: message, kind: KINDS[error.status] ?? 'usage', diagnostics: [] }, error.status);
  }
  console.error(error);
  const message = `Tramline could not answer: ${messageOf(error)}. The server's stderr has the details.`;
  return c.json({ error: message, kind: 'internal', diagnostics: [] }, 500);
}

/** Refuses a request that does not match its route's schema, naming each field at fault. */
export function refuseMismatch(result: { success: true } | { success: false; error: z.ZodError }): void {
  if (result.success) return;
  const faults = result.error.issues.map(({ path, message }) =>
    path.length ? `${path.join('.')}: ${message}` : message,
  );
  throw new Refusal('usage', `The request is not valid. ${faults.join('; ')}. See /api/openapi.json.`);
}
