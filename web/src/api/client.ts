import { readJson, writeJson } from '../../../src/expression/json.ts';
import type { Diagnostic } from './types.ts';

/** The status of a request that never reached the server. */
export const UNREACHABLE = 0;

export class ApiError extends Error {
  readonly status: number;
  readonly diagnostics: Diagnostic[];

  constructor(status: number, message: string, diagnostics: Diagnostic[] = []) {
    super(message);
    this.status = status;
    this.diagnostics = diagnostics;
  }
}

export type Query = Record<string, string | number | boolean | null | undefined>;

/** An address from its segments and query, each escaped, with empty parameters left out. */
export function address(segments: string[], query: Query = {}): string {
  const given = Object.entries(query).filter(([, value]) => value !== undefined && value !== null && value !== '');
  const search = new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
  return `/${segments.map(encodeURIComponent).join('/')}${search && `?${search}`}`;
}

export function apiAddress(segments: string[], query?: Query): string {
  return address(['api', ...segments], query);
}

/** Advice about a flag is no help on a page, which has a field or a choice in its place. */
function withoutFlags(message: string): string {
  const sentences = message.replace('without --restore', 'without restoring').split(/(?<=\.) (?=[A-Z"])/);
  return sentences.filter((sentence) => !/ --(input|assume-done|rerun) /.test(sentence)).join(' ') || message;
}

export async function request(url: string, init?: RequestInit): Promise<Response> {
  const response = await fetch(url, init).catch(() => {
    throw new ApiError(UNREACHABLE, 'The server does not answer. Is `tramline serve` still running?');
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
  throw new ApiError(response.status, withoutFlags(body.error), body.diagnostics);
}

export async function get<Reply>(segments: string[], query?: Query, init?: RequestInit): Promise<Reply> {
  return readJson(await (await request(apiAddress(segments, query), init)).text());
}

export async function post<Reply>(segments: string[], body: object = {}, query?: Query): Promise<Reply> {
  const init = { method: 'POST', headers: { 'content-type': 'application/json' }, body: writeJson(body) };
  return readJson(await (await request(apiAddress(segments, query), init)).text());
}
