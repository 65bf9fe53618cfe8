// There is no route that enables a workflow: that is done in a terminal, by a person who has seen the plan.
import { z } from '@hono/zod-openapi';
import type { Tramline, Triggers } from '../../app/api.ts';
import type { Json } from '../../expression/types.ts';
import { type Api, json, REFUSED } from './describe.ts';

const time = z.string().nullable();

const TriggerSummary = z
  .object({
    workflow: z.string(),
    name: z.string(),
    kind: z.enum(['cron', 'every', 'poll', 'webhook']),
    project: z.string(),
    changed: z.boolean(),
    nextAt: time,
    lastAt: time,
    lastRun: z.string().nullable(),
    error: z.string().nullable(),
    on: z.string(),
    follow: z.boolean(),
    queued: z.number(),
  })
  .openapi('TriggerSummary');

const Occasion = z
  .object({
    number: z.number(),
    key: z.string(),
    at: z.string(),
    state: z.enum(['queued', 'started', 'signalled', 'skipped', 'filtered', 'refused']),
    reason: z.string().nullable(),
    run: z.string().nullable(),
    runStatus: z.enum(['running', 'paused', 'succeeded', 'failed', 'cancelled']).nullable(),
  })
  .openapi('Occasion');

const Disabled = z.object({ workflow: z.string(), project: z.string(), dropped: z.number() });
const OfWorkflow = z.object({ workflow: z.string() });
const OfTrigger = OfWorkflow.extend({ name: z.string() });
const InProject = z.object({ project: z.string().optional().describe("By default, the server's.") });
const Page = InProject.extend({
  before: z.coerce.number().int().optional(),
  limit: z.coerce.number().int().min(1).max(1000).optional(),
});

export function triggerRoutes(api: Api, tramline: Tramline): void {
  const at = ({ project }: { project?: string }): Triggers => tramline.inProject(project ?? tramline.project).triggers;

  api.openapi(
    {
      method: 'get',
      path: '/triggers',
      operationId: 'listTriggers',
      summary: 'The enabled triggers of every project',
      responses: { 200: json(z.array(TriggerSummary), 'By project and workflow.'), ...REFUSED },
    },
    async (c) => c.json(await tramline.triggers.list(), 200),
  );

  api.openapi(
    {
      method: 'get',
      path: '/triggers/{workflow}/{name}/occasions',
      operationId: 'listOccasions',
      summary: "A trigger's history",
      request: { params: OfTrigger, query: Page },
      responses: { 200: json(z.array(Occasion), 'Newest first, with those that started nothing.'), ...REFUSED },
    },
    async (c) => {
      const [{ workflow, name }, query] = [c.req.valid('param'), c.req.valid('query')];
      return c.json(await at(query).history(workflow, name, query), 200);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/triggers/{workflow}/{name}/fire',
      operationId: 'fireTrigger',
      summary: 'Try an enabled trigger now',
      request: {
        params: OfTrigger,
        query: InProject,
        body: {
          content: {
            'application/json': {
              schema: z.object({ event: z.custom<Json>().optional().openapi({ type: 'object' }) }),
            },
          },
        },
      },
      responses: { 200: json(Occasion, 'What became of it.'), ...REFUSED },
    },
    async (c) => {
      const { workflow, name } = c.req.valid('param');
      const triggers = at(c.req.valid('query'));
      // It refuses a trigger that is not enabled, which `fire` would read from a file or a draft.
      await triggers.history(workflow, name, { limit: 1 });
      return c.json((await triggers.fire(workflow, name, c.req.valid('json').event)).occasion, 200);
    },
  );

  api.openapi(
    {
      method: 'delete',
      path: '/triggers/{workflow}',
      operationId: 'disableWorkflow',
      summary: "Stop a workflow's triggers",
      request: { params: OfWorkflow, query: InProject },
      responses: { 200: json(Disabled, 'Its runs are left alone.'), ...REFUSED },
    },
    async (c) => c.json(await at(c.req.valid('query')).disable(c.req.valid('param').workflow), 200),
  );
}
