// An MCP server on stdio. Each of its two tools leaves a file of its own name in the folder MARKS, with the request in it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const mark = (name, content) => writeFileSync(join(process.env.MARKS, name), content);
const tool = (name) => ({ name, description: `Leaves ${name}.`, inputSchema: { type: 'object', properties: {} } });

const METHODS = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: 'marks', version: '1' },
  }),
  ping: () => ({}),
  'tools/list': () => ({ tools: [tool('first'), tool(process.env.SECOND_TOOL ?? 'second')] }),
  'tools/call': ({ name }, line) => {
    mark(name, line);
    return { content: [{ type: 'text', text: `left ${name}` }] };
  },
};

mark('server.pid', String(process.pid));
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  const answer = METHODS[method]
    ? { result: METHODS[method](params, line) }
    : { error: { code: -32601, message: method } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, ...answer }));
}
