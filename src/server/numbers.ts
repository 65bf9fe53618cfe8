// Hono reads and writes bodies with JSON.parse and JSON.stringify, which round a long id and turn 1.10 into 1.1.
import type { Context, Next } from 'hono';
import type { ContentfulStatusCode } from 'hono/utils/http-status';
import { isObject } from '../expression/evaluate.ts';
import { readJson, rounded, writeJson } from '../expression/json.ts';

/** The fields of a request that hold the user's own data. The others are checked as JavaScript's numbers. */
const DATA_FIELDS = ['inputs', 'payload', 'event'];

function readBody(text: string): unknown {
  const body = readJson(text);
  if (!isObject(body)) return JSON.parse(text);
  const fields = Object.entries(body);
  return Object.fromEntries(fields.map(([name, value]) => [name, DATA_FIELDS.includes(name) ? value : rounded(value)]));
}

/** Replaces the request's own `c.req.json` and `c.json`, so that every route keeps a number's text. */
export function exactNumbers(c: Context, next: Next): Promise<void> {
  const json = (data: unknown, status?: ContentfulStatusCode, headers?: Record<string, string>): Response =>
    c.newResponse(writeJson(data), status, { 'Content-Type': 'application/json', ...headers });
  Object.assign(c.req, { json: async (): Promise<unknown> => readBody(await c.req.text()) });
  Object.assign(c, { json });
  return next();
}
