// A node's id is arbitrary text, `..` included, so it travels in the query and not in the path.

import { z } from '@hono/zod-openapi';
import { streamText } from 'hono/streaming';
import type { Runs } from '../../app/api.ts';
import { addressOf } from '../../engine/scope.ts';
import { Refusal } from '../../errors/refusal.ts';
import type { FeedEvent } from '../../record/record.ts';
import type { NodeDetail } from '../replies.ts';
import * as schemas from '../schemas.ts';
import { searchLog } from '../search-log.ts';
import { type Api, Count, json, REFUSED, RunId, Scope } from './describe.ts';

const MAX_WINDOW = 1024 * 1024;

const Visit = z.object({ node: z.string(), scope: Scope, visit: Count.optional().describe('The latest if absent.') });

const Window = Visit.extend({
  offset: z.coerce.number().int().default(0).describe('In bytes. A negative offset counts from the end.'),
  length: Count.min(1).max(MAX_WINDOW).default(65_536),
});

const Search = Visit.extend({
  text: z.string().min(1).max(500),
  offset: Count.optional().describe('The `next` of the reply before.'),
});

async function nodeDetail(runs: Runs, run: string, query: z.infer<typeof Visit>): Promise<NodeDetail> {
  const { node: id, scope = '' } = query;
  const visits = await runs.visits(run, id, scope);
  const node = visits.findLast(({ visit }) => query.visit === undefined || visit === query.visit);
  if (!node) throw new Refusal('not-found', `The run has no such visit of "${id}". Its record lists those made.`);
  const events: FeedEvent[] = [];
  for await (const event of runs.events(run, { node: id, scope })) {
    if (event.type !== 'node.output' && 'visit' in event && event.visit === node.visit) events.push(event);
  }
  return { node, visits: visits.map(({ visit, status }) => ({ visit, status })), events };
}

async function startedIrreversible(runs: Runs, run: string): Promise<string[]> {
  const started = new Set<string>();
  for await (const event of runs.events(run)) {
    if (event.type === 'node.started' && event.irreversible) started.add(addressOf(event.scope, event.node));
  }
  return [...started];
}

export function nodeRoutes(api: Api, runs: Runs): void {
  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/irreversible',
      operationId: 'listIrreversible',
      summary: "The irreversible nodes that have started, children's included",
      request: { params: RunId },
      responses: {
        200: json(z.array(z.string()), "Their names, for `resume`'s `rerun` and `assumeDone`."),
        ...REFUSED,
      },
    },
    async (c) => c.json(await startedIrreversible(runs, c.req.valid('param').id), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/node',
      operationId: 'getNode',
      summary: 'One visit of a node, with its turns, tool calls and attempts',
      request: { params: RunId, query: Visit },
      responses: { 200: json(schemas.NodeDetail, 'The visit.'), ...REFUSED },
    },
    async (c) => c.json(await nodeDetail(runs, c.req.valid('param').id, c.req.valid('query')), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/output',
      operationId: 'readOutput',
      summary: 'A window on what a node streamed',
      request: { params: RunId, query: Window },
      responses: { 200: json(schemas.OutputWindow, 'The bytes from `offset` to `next`, of `bytes`.'), ...REFUSED },
    },
    async (c) => c.json(await runs.output(c.req.valid('param').id, c.req.valid('query')), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/search',
      operationId: 'searchOutput',
      summary: 'The lines of what a node streamed that have some text',
      request: { params: RunId, query: Search },
      responses: { 200: json(schemas.LogMatches, 'The first matches from `offset` on.'), ...REFUSED },
    },
    async (c) => c.json(await searchLog(runs, c.req.valid('param').id, c.req.valid('query')), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/log',
      operationId: 'downloadOutput',
      summary: 'All that a node has streamed so far',
      request: { params: RunId, query: Visit },
      responses: { 200: { description: 'Plain text.' }, ...REFUSED },
    },
    async (c) => {
      const read = (offset: number): ReturnType<Runs['output']> =>
        runs.output(c.req.valid('param').id, {
          ...c.req.valid('query'),
          offset,
          length: MAX_WINDOW,
          encoding: 'base64',
        });
      let window = await read(0);
      const { bytes } = window;
      return streamText(c, async (stream) => {
        await stream.write(Buffer.from(window.text, 'base64'));
        while (!stream.aborted && window.next < bytes && window.next > window.offset) {
          window = await read(window.next);
          await stream.write(Buffer.from(window.text, 'base64'));
        }
      });
    },
  );
}
