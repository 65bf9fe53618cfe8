import * as sdk from '@modelcontextprotocol/server';
import type { Tramline } from '../app/api.ts';
import { withDataAsText } from './numbers.ts';
import { createServer } from './server.ts';

/** MCP over streamable HTTP, with no session: a run's state is all in the database. The caller checks access. */
export function createMcpHandler(tramline: Tramline): (request: Request) => Promise<Response> {
  const handler = sdk.createMcpHandler(({ era }) => createServer(tramline, era), {
    maxRequestBodySize: 16 * 1024 * 1024,
  });
  return async (request) => handler.fetch(request, { parsedBody: withDataAsText(await request.clone().text()) });
}
