import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { inProcess } from '../support/in-process.ts';

const answers = { '*': 'ok' };
const rowsOf = async (box, name, ...fields) =>
  (await box.open().runs.stats(name)).definitions.map((row) => [row.runs, ...fields.map((field) => row[field])]);

test.each([
  ['a command file', '.tramline/commands/work.md', (text) => text, { command: 'work' }],
  ['a script', '.tramline/scripts/work.js', (text) => `// ${text}`, { script: 'work', runtime: 'node' }],
  [
    'a child',
    '.tramline/workflows/kid.yaml',
    (text) => `{ name: kid, nodes: [{ id: k, prompt: ${text} }] }`,
    { workflow: 'kid' },
  ],
])('an edit to %s starts a row, and only the files as they are now are current', async (_, file, content, node) => {
  const box = inProcess();
  for (const text of ['One', 'Two', 'One']) {
    box.write(file, content(text));
    await box.run({ name: 'w', nodes: [{ id: 'a', ...node }] }, { answers });
  }
  expect(await rowsOf(box, 'w', 'current')).toEqual([
    [2, true],
    [1, false],
  ]);
});

test('each model has a row, as have scripted answers, and a run that took no turn starts none', async () => {
  const server = createServer((request, response) => {
    const chunk = { choices: [{ index: 0, delta: { content: 'ok' }, finish_reason: 'stop' }] };
    request.resume();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  await new Promise((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  const box = inProcess();
  const local = { type: 'openai-compatible', baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
  box.write('../home/config.json', JSON.stringify({ providers: { local } }));
  const nodes = [
    { id: 'ready', bash: 'test ! -e broken' },
    { id: 'a', depends_on: ['ready'], prompt: 'Work' },
  ];
  const run = (options) => box.run({ name: 'w', provider: 'local', model: 'alpha', nodes }, options);
  for (const options of [{ answers }, { model: 'alpha' }, { model: 'beta' }, { model: 'alpha' }]) await run(options);
  box.write('broken', '');
  await run({ model: 'alpha' });
  expect(await rowsOf(box, 'w', 'models', 'scripted')).toEqual([
    [3, ['local/alpha'], false],
    [1, ['local/beta'], false],
    [1, [], true],
  ]);
});
