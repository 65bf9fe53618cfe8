import { z } from '@hono/zod-openapi';
import type { Runs } from '../../app/api.ts';
import { briefly } from '../../record/brief.ts';
import * as schemas from '../schemas.ts';
import { type Api, Count, Flag, json, REFUSED, RunId, Scope } from './describe.ts';

const Filter = z.object({
  workflow: z.string().optional(),
  status: z
    .preprocess((given) => [given].flat().join(',').split(','), z.array(z.enum(schemas.RUN_STATUSES)))
    .optional()
    .describe('One or more, repeated or separated by commas.'),
  project: z.string().optional().describe("A project's folder."),
  before: z.string().optional().describe('The last id of the previous page.'),
  limit: Count.min(1).max(1000).default(50),
});

const View = z.object({
  scope: Scope,
  brief: Flag.describe("Leave out the nodes' outputs, prompts and stderr."),
});

export function runRoutes(api: Api, runs: Runs): void {
  api.openapi(
    {
      method: 'get',
      path: '/runs',
      operationId: 'listRuns',
      summary: 'Runs, newest first',
      request: { query: Filter },
      responses: { 200: json(z.array(schemas.RunSummary), 'One page.'), ...REFUSED },
    },
    async (c) => c.json(await runs.list(c.req.valid('query')), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}',
      operationId: 'getRun',
      summary: "A run's record",
      request: { params: RunId, query: View },
      responses: { 200: json(schemas.RunRecord, 'As `tramline status RUN --json` prints it.'), ...REFUSED },
    },
    async (c) => {
      const { scope, brief } = c.req.valid('query');
      const record = await runs.record(c.req.valid('param').id, scope);
      return c.json(brief ? briefly(record) : record, 200);
    },
  );

  api.openapi(
    {
      method: 'get',
      path: '/runs/{id}/explanation',
      operationId: 'explainRun',
      summary: 'Why a run or one node stands as it does, and where the time and money went',
      request: {
        params: RunId,
        query: z.object({ node: z.string().optional(), scope: Scope, visit: Count.optional() }),
      },
      responses: { 200: json(schemas.Explanation, 'As `tramline explain --json` prints it.'), ...REFUSED },
    },
    async (c) => c.json(await runs.explain(c.req.valid('param').id, c.req.valid('query')), 200),
  );
}
