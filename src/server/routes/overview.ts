// Views across runs.
import { z } from '@hono/zod-openapi';
import type { Runs } from '../../app/api.ts';
import * as schemas from '../schemas.ts';
import { type Api, json, REFUSED, RunId } from './describe.ts';

export function overviewRoutes(api: Api, runs: Runs): void {
  api.openapi(
    {
      method: 'get',
      path: '/inbox',
      operationId: 'listGates',
      summary: 'Every open approval',
      responses: { 200: json(z.array(schemas.InboxEntry), 'Each with the outputs being approved.'), ...REFUSED },
    },
    async (c) => c.json(await runs.inbox(), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/gate',
      operationId: 'getGate',
      summary: 'What has become of one opening of a gate',
      request: { params: RunId, query: z.object({ ticket: z.string() }) },
      responses: { 200: json(schemas.GateState, 'With the answer that stands, once it is recorded.'), ...REFUSED },
    },
    async (c) => c.json(await runs.gate(c.req.valid('param').id, c.req.valid('query').ticket), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/projects',
      operationId: 'listProjects',
      summary: 'The projects that have runs',
      responses: { 200: json(z.array(schemas.ProjectSummary), 'Each with the workflows that ran there.'), ...REFUSED },
    },
    async (c) => c.json(await runs.projects(), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/board',
      operationId: 'listSnapshots',
      summary: "Each snapshot key's latest value",
      responses: { 200: json(z.array(schemas.BoardEntry), 'One entry a key.'), ...REFUSED },
    },
    async (c) => c.json(await runs.board(), 200),
  );

  api.openapi(
    {
      method: 'delete',
      path: '/board',
      operationId: 'removeSnapshot',
      summary: "Take a key's value off the board",
      request: { query: z.object({ key: z.string() }) },
      responses: { 200: json(z.array(schemas.BoardEntry), 'The board without it. Its run is kept.'), ...REFUSED },
    },
    async (c) => {
      await runs.removeSnapshot(c.req.valid('query').key);
      return c.json(await runs.board(), 200);
    },
  );
}
