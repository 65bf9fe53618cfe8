import * as sdk from '@modelcontextprotocol/server';
import type { Runs, Tramline } from '../app/api.ts';
import { withDataAsText } from './numbers.ts';
import { createServer } from './server.ts';

/** The same API, whose answers are recorded as given by this token. */
function answeringAs(tramline: Tramline, by: string | undefined): Tramline {
  const { runs } = tramline;
  const answer: Runs['answer'] = (run, options) => runs.answer(run, { ...options, by });
  const submit: Runs['submit'] = (run, ticket, result) => runs.submit(run, ticket, result, { by });
  return { ...tramline, runs: { ...runs, answer, submit } };
}

/** MCP over streamable HTTP, with no session: a run's state is all in the database. The caller checks access. */
export function createMcpHandler(tramline: Tramline): (request: Request, by: string) => Promise<Response> {
  const handler = sdk.createMcpHandler(
    ({ era, authInfo }) => createServer(answeringAs(tramline, authInfo?.clientId), era),
    {
      maxRequestBodySize: 16 * 1024 * 1024,
    },
  );
  return async (request, by) =>
    handler.fetch(request, {
      authInfo: { clientId: by, token: '', scopes: [] },
      parsedBody: withDataAsText(await request.clone().text()),
    });
}
