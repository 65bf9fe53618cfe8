import {
  Client,
  ReadBuffer,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  type Transport,
} from '@modelcontextprotocol/client';
import { messageOf } from '../../errors/refusal.ts';
import { writeJson } from '../../expression/json.ts';
import { LONGEST_WAIT_MS } from '../../process/finish.ts';
import { launch, type Running } from '../../process/launch.ts';
import { which } from '../../process/which.ts';
import { hostOfUrl } from '../../workflow/hosts.ts';
import { policyOf } from '../driver/policy.ts';
import { type Turn, TurnError } from '../driver/types.ts';
import { fields, list, text } from '../json.ts';
import type { McpServer } from '../plan/mcp-file.ts';
import type { Tool } from './tools.ts';

/** The library's own transport would start the server outside any group that recovery knows. */
function stdioTransport(turn: Turn, server: McpServer & { type: 'stdio' }): Transport {
  let running: Running | undefined;
  const transport: Transport = {
    async start(): Promise<void> {
      const policy = policyOf(turn, server.env);
      const program = server.command.includes('/') ? server.command : which(server.command, policy.env);
      if (!program) throw new Error(`${server.command} is not on the PATH`);
      running = launch({ program, args: server.args }, policy, { stdin: 'pipe' });
      const buffer = new ReadBuffer();
      running.stderr.resume();
      running.stdout.on('data', (chunk: Buffer) => {
        try {
          buffer.append(chunk);
          for (let message = buffer.readMessage(); message; message = buffer.readMessage())
            transport.onmessage?.(message);
        } catch {
          void transport.close();
        }
      });
      void running.exited.then(() => transport.onclose?.());
    },
    send: async (message) => void running?.stdin?.write(`${writeJson(message)}\n`),
    async close(): Promise<void> {
      await running?.end();
    },
  };
  return transport;
}

function remoteTransport({ sandbox }: Turn, server: Exclude<McpServer, { type: 'stdio' }>): Transport {
  // The library's `JSON.stringify` rounds a long number. By the body that it writes, this has the one to send.
  const bodies = new Map<unknown, string>();
  const request: typeof fetch = async (url, init) => {
    const exact = { ...init, body: bodies.get(init?.body) ?? init?.body };
    if (!sandbox) return fetch(url, exact);
    // These requests leave from Tramline's own process, so it holds them to the node's hosts itself.
    const host = hostOfUrl(new URL(url instanceof Request ? url.url : url));
    if (!sandbox.mayReach(host)) throw new Error(`the sandbox refused ${host}`);
    return fetch(url, { ...exact, redirect: 'error' });
  };
  const Remote = server.type === 'sse' ? SSEClientTransport : StreamableHTTPClientTransport;
  const options = { requestInit: { headers: server.headers }, fetch: request };
  const transport: Transport = new Remote(new URL(server.url), options);
  const send = transport.send.bind(transport);
  transport.send = (message, how): Promise<void> => {
    const written = JSON.stringify(message);
    bodies.set(written, writeJson(message));
    return send(message, how).finally(() => bodies.delete(written));
  };
  return transport;
}

/** The server's tools. Its transport goes into `opened` first, for the caller to close whatever happens. */
export async function connectServer(turn: Turn, server: McpServer, opened: Transport[]): Promise<Tool[]> {
  const client = new Client({ name: 'tramline', version: '1' });
  const { signal } = turn;
  try {
    const transport = server.type === 'stdio' ? stdioTransport(turn, server) : remoteTransport(turn, server);
    opened.push(transport);
    await client.connect(transport, { signal });
    const { tools } = await client.listTools(undefined, { signal });
    turn.activity.progress();
    return tools.map((tool) => ({
      name: `mcp__${server.name}__${tool.name}`,
      description: tool.description ?? '',
      schema: tool.inputSchema,
      async run(_turn, input): Promise<string> {
        const result = await client.callTool(
          { name: tool.name, arguments: input },
          { signal, timeout: LONGEST_WAIT_MS },
        );
        const parts = list(result.content).map((part) => text(fields(part).text) ?? `[${fields(part).type}]`);
        const said = parts.join('\n') || JSON.stringify(result.structuredContent ?? null);
        if (result.isError) throw new Error(said);
        return said;
      },
    }));
  } catch (error) {
    throw new TurnError('other', `the mcp server "${server.name}" did not connect: ${messageOf(error)}`);
  }
}
