import { z } from '@hono/zod-openapi';
import type { EvalHandle, EvalReport as Report, Tramline } from '../../app/api.ts';
import { messageOf } from '../../errors/refusal.ts';
import { EvalReport, EvalSummary } from '../schemas/evals.ts';
import { type Api, json, REFUSED } from './describe.ts';

const params = z.object({ id: z.string().describe("An evaluation's id, or a unique prefix of one.") });
const count = z.number().int().min(1).optional();
const Limits = z.strictObject({ parallel: count, maxCostUsd: z.number().positive().optional() });
const Start = Limits.extend({ workflow: z.string().describe("A published workflow's name."), repeat: count });
const responses = { 202: json(EvalReport, 'Its trials are running in the server.'), ...REFUSED };

export function evalRoutes(api: Api, tramline: Tramline): void {
  const { evals } = tramline;
  function leaveRunning({ id, finished }: EvalHandle): Promise<Report> {
    finished().catch((error: unknown) => console.error(`The evaluation ${id} has stopped: ${messageOf(error)}`));
    return evals.report(id);
  }

  api.openapi(
    {
      method: 'get',
      path: '/evals',
      operationId: 'listEvals',
      summary: "A project's evaluations",
      request: {
        query: z.object({
          workflow: z.string().optional(),
          project: z.string().optional().describe("A project's folder. The server's own if absent."),
        }),
      },
      responses: { 200: json(z.array(EvalSummary), 'Newest first.'), ...REFUSED },
    },
    async (c) => {
      const { project, workflow } = c.req.valid('query');
      return c.json(await (project ? tramline.inProject(project) : tramline).evals.list({ workflow }), 200);
    },
  );

  api.openapi(
    {
      method: 'get',
      path: '/evals/{id}',
      operationId: 'getEval',
      summary: "An evaluation's report, with each trial",
      request: { params },
      responses: { 200: json(EvalReport, 'The report so far.'), ...REFUSED },
    },
    async (c) => c.json(await evals.report(c.req.valid('param').id), 200),
  );

  api.openapi(
    {
      method: 'post',
      path: '/evals',
      operationId: 'startEval',
      summary: 'Start the evaluation whose file is beside a workflow',
      request: { body: { ...json(Start, 'What to evaluate.'), required: true } },
      responses,
    },
    async (c) => {
      const { workflow, ...options } = c.req.valid('json');
      return c.json(await leaveRunning(await evals.start(workflow, { ...options, publishedOnly: true })), 202);
    },
  );

  api.openapi(
    {
      method: 'post',
      path: '/evals/{id}/resume',
      operationId: 'resumeEval',
      summary: 'Run the trials that an evaluation has left',
      request: { params, body: json(Limits, 'Its limits from here on.') },
      responses,
    },
    async (c) => {
      const options = { ...c.req.valid('json'), publishedOnly: true };
      return c.json(await leaveRunning(await evals.resume(c.req.valid('param').id, options)), 202);
    },
  );
}
