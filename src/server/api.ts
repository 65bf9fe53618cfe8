import { OpenAPIHono } from '@hono/zod-openapi';
import type { Context, Next } from 'hono';
import type { Tramline } from '../app/api.ts';
import { version } from '../workspace/installation.ts';
import type { Signed } from './access.ts';
import { refuseMismatch } from './failure.ts';
import { artifactRoutes } from './routes/artifacts.ts';
import { changeRoutes } from './routes/changes.ts';
import { type Api, json, REFUSED } from './routes/describe.ts';
import { evalRoutes } from './routes/evals.ts';
import { eventRoutes } from './routes/events.ts';
import { memoryRoutes } from './routes/memory.ts';
import { nodeRoutes } from './routes/nodes.ts';
import { overviewRoutes } from './routes/overview.ts';
import { runRoutes } from './routes/runs.ts';
import { steeringRoutes } from './routes/steering.ts';
import { triggerRoutes } from './routes/triggers.ts';
import { workflowRoutes } from './routes/workflows.ts';
import { ServerInfo } from './schemas.ts';

/** Many clients label every POST as JSON, even one with no body. That is no body, and not malformed JSON. */
function ignoreTypeOfEmptyBody(c: Context, next: Next): Promise<void> {
  const { headers } = c.req.raw;
  if (!headers.has('transfer-encoding') && !Number(headers.get('content-length'))) headers.delete('content-type');
  return next();
}

/** The routes under `/api`, with the OpenAPI document that is generated from them. */
export function createApi(tramline: Tramline, closing: AbortSignal): Api {
  const { runs, workflows, project } = tramline;
  const api = new OpenAPIHono<Signed>({ defaultHook: refuseMismatch });
  api.post('*', ignoreTypeOfEmptyBody);

  workflowRoutes(api, workflows);
  runRoutes(api, runs);
  overviewRoutes(api, runs);
  changeRoutes(api, runs);
  steeringRoutes(api, runs);
  eventRoutes(api, runs, closing);
  nodeRoutes(api, runs);
  artifactRoutes(api, runs);
  memoryRoutes(api, tramline);
  evalRoutes(api, tramline);
  triggerRoutes(api, tramline);
  api.openapi(
    {
      method: 'get',
      path: '/server',
      operationId: 'getServer',
      summary: "The server's version and project",
      responses: { 200: json(ServerInfo, 'Runs started here belong to this project.'), ...REFUSED },
    },
    (c) => c.json({ version: version(), project }, 200),
  );
  return api;
}
