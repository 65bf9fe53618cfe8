// A number keeps its text on each surface. The replies are read as text, since parsing them would round it.

import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { expect, test } from 'vitest';
import { serve } from '../server/support.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow } from '../support/sandbox.ts';

const ID = '1234567890123456789';
const DATA = `{"id":${ID},"version":1.10}`;
const INPUTS = `inputs: { id: { type: integer, default: ${ID}1 }, version: { type: number } }`;

function project() {
  const box = inProcess();
  const steps = [
    { id: 'a', type: 'instruction', config: { prompt: 'Use {{input}}' } },
    { id: 'b', type: 'instruction', config: { prompt: 'Use {{steps.a.output}}' } },
  ];
  box.write(
    '.tramline/workflows/flow.yaml',
    `name: flow\n${INPUTS}\nsteps: ${JSON.stringify(linearFlow('', steps).steps)}`,
  );
  box.write('.tramline/workflows/graph.yaml', `name: graph\n${INPUTS}\nnodes: [{ id: a, bash: "true" }]`);
  return box;
}

const call = (id, name, given) =>
  `{"jsonrpc":"2.0","id":${id},"method":"tools/call","params":{"name":"${name}","arguments":${given}}}`;

test('on the command line, and in a case made from the run', async () => {
  const box = project();
  box.write('answers.yaml', `"*": { output: ${DATA} }`);
  const inputs = ['--input', `id=${ID}`, '--input', 'version=1.10'];
  const { stdout } = await box.cli('run', 'flow', ...inputs, '--answers', 'answers.yaml', '--json');
  const { id } = JSON.parse(stdout);
  for (const printed of [stdout, (await box.cli('logs', id, '--json')).stdout]) {
    expect(printed).toContain(`"inputs":${DATA}`);
    expect(printed).toContain(`"output":${DATA}`);
  }
  await box.open().runs.writeCase(id);
  expect(box.read('.tramline/workflows/flow.test.yaml')).toMatch(
    new RegExp(`inputs:\\s+id: ${ID}\\s+version: 1\\.10\n`),
  );
});

test('over HTTP, and over MCP on HTTP', async () => {
  const server = await serve(project());
  const text = async (path, init) => (await server.send(path, init)).text();
  const started = await text('/api/runs', { method: 'POST', body: `{"workflow":"graph","inputs":${DATA}}` });
  const { id } = await server.reaches(JSON.parse(started).id, 'succeeded');
  for (const reply of [started, await text(`/api/runs/${id}`), await text(`/api/runs/${id}/events`)])
    expect(reply).toContain(`"inputs":${DATA}`);
  expect(await text('/api/workflows/graph')).toContain(`"default":${ID}1`);
  const headers = { accept: 'application/json, text/event-stream' };
  const body = call(1, 'ccw_start', `{"workflow":"flow","input":${DATA}}`);
  expect(await text('/mcp', { method: 'POST', headers, body })).toContain(JSON.stringify(`Use ${DATA}`).slice(0, -1));
});

test('over MCP on stdio', async () => {
  const child = project().spawn('mcp');
  const lines = createInterface(child.stdout);
  async function ask(message) {
    child.stdin.write(`${message}\n`);
    return JSON.parse((await once(lines, 'line'))[0]).result;
  }
  const params = { protocolVersion: '2025-06-18', capabilities: {}, clientInfo: { name: 'test', version: '1' } };
  await ask(JSON.stringify({ jsonrpc: '2.0', id: 0, method: 'initialize', params }));
  const listed = await ask(call(1, 'ccw_list', '{}'));
  expect(listed.content[0].text).toContain(`"default":${ID}1`);
  expect(JSON.stringify(listed.structuredContent)).toContain(`"default":"${ID}1"`);
  const { instanceId, steps } = (await ask(call(2, 'ccw_start', `{"workflow":"flow","input":${DATA}}`)))
    .structuredContent;
  expect(steps[0].prompt).toContain(`Use ${DATA}`);
  const given = `{"instanceId":"${instanceId}","ticket":"${steps[0].ticket}","result":{"output":[${ID},2.50]}}`;
  expect((await ask(call(3, 'ccw_continue', given))).structuredContent.steps[0].prompt).toContain(`Use [${ID},2.50]`);
  child.stdin.end();
});
