import { z } from '@hono/zod-openapi';
import type { WorkflowSummary, Workflows } from '../../app/api.ts';
import { Refusal } from '../../errors/refusal.ts';
import { catalogHealth } from '../catalog-health.ts';
import * as schemas from '../schemas.ts';
import { type Api, Flag, json, REFUSED, Seen } from './describe.ts';

const params = z.object({ name: z.string().describe('A name in the catalog.') });

const Listing = z.object({ shadowed: Flag.describe("Also the drafts that have a published workflow's name.") });
const Which = z.object({ draft: Flag.describe('The draft of this name, even if a published workflow has it too.') });
const one = { params, query: Which };

export function workflowRoutes(api: Api, workflows: Workflows): void {
  /** The application takes paths too, which would let a caller read or edit files outside the catalog. */
  async function find(name: string, { draft }: z.infer<typeof Which>): Promise<WorkflowSummary> {
    const found = (await workflows.list({ shadowed: draft })).findLast((workflow) => workflow.name === name);
    if (!found) throw new Refusal('not-found', `The catalog has no workflow named "${name}".`);
    return found;
  }

  api.openapi(
    {
      method: 'get',
      path: '/workflows',
      operationId: 'listWorkflows',
      summary: 'The catalog',
      request: { query: Listing },
      responses: { 200: json(z.array(schemas.WorkflowSummary), 'As `tramline list --json` prints it.'), ...REFUSED },
    },
    async (c) => c.json(await workflows.list(c.req.valid('query')), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/diagnostics',
      operationId: 'validateCatalog',
      summary: 'Validate every workflow in the catalog',
      request: { query: Listing },
      responses: {
        200: json(schemas.CatalogHealth, 'As `tramline validate --json` prints it, with a count for each workflow.'),
        ...REFUSED,
      },
    },
    async (c) => c.json(await catalogHealth(workflows, await workflows.list(c.req.valid('query'))), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/workflows/{name}',
      operationId: 'getWorkflow',
      summary: "A workflow's source, inputs, graph and diagnostics",
      request: one,
      responses: { 200: json(schemas.WorkflowDetail, 'The workflow as its file is now.'), ...REFUSED },
    },
    async (c) => {
      const { file, shadowedBy } = await find(c.req.valid('param').name, c.req.valid('query'));
      return c.json({ ...(await workflows.describe(file)), shadowedBy }, 200);
    },
  );

  api.openapi(
    {
      method: 'get',
      path: '/workflows/{name}/plan',
      operationId: 'planWorkflow',
      summary: 'What a run would do, with nothing run',
      request: one,
      responses: { 200: json(schemas.Plan, 'As `tramline plan --json` prints it.'), ...REFUSED },
    },
    async (c) => c.json(await workflows.plan((await find(c.req.valid('param').name, c.req.valid('query'))).file), 200),
  );

  api.openapi(
    {
      method: 'post',
      path: '/workflows/{name}/publish',
      operationId: 'publishWorkflow',
      summary: 'Validate a draft and publish it',
      request: { ...one, body: json(z.strictObject(Seen), 'What was read.') },
      responses: { 200: json(schemas.WorkflowSummary, 'The published workflow.'), ...REFUSED },
    },
    async (c) => {
      const { file } = await find(c.req.valid('param').name, c.req.valid('query'));
      return c.json(await workflows.publish(file, c.req.valid('json')), 200);
    },
  );
}
