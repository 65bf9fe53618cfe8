import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { symlinkSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { offerTools } from '../../src/agents/builtin/offer.ts';
import { writeJson } from '../../src/expression/json.ts';
import { sandbox } from '../support/sandbox.ts';
import { fakeEndpoint, offered } from './fakes.ts';
import { isRunning, marksServer, turnIn } from './turns.ts';

const DONE = { text: 'Done.' };

/** Has the model make each call, and gives what it was told in return. */
async function resultsOf(box, calls, options) {
  const { config, requests } = await fakeEndpoint([...calls.map(([tool, input]) => ({ tool, input })), DONE]);
  const result = await turnIn(box, config, options);
  expect(result.error).toBeUndefined();
  return requests.slice(1).map((request) => request.messages.at(-1).content);
}

test("a thinking model's call is sent back with its reasoning and signature, where it gave them", async () => {
  const call = { tool: 'Glob', input: { pattern: '*' } };
  const extra_content = { google: { thought_signature: 'signed' } };
  const { config, requests } = await fakeEndpoint([
    { ...call, delta: { reasoning_content: 'Look first.' }, extra_content },
    { ...call, delta: { reasoning: 'Look again.' } },
    DONE,
  ]);
  await turnIn(sandbox(), config);
  const sent = requests[2].messages.filter(({ role }) => role === 'assistant');
  expect(sent.map((message) => [message.reasoning_content, message.tool_calls[0].extra_content])).toEqual([
    ['Look first.', extra_content],
    [undefined, undefined],
  ]);
});

describe('the tools', () => {
  test('read, write, edit and search', async () => {
    const box = sandbox();
    box.write('dos.txt', '\uFEFFone\r\ntwo\r\ntwo\r\n');
    const results = await resultsOf(box, [
      ['Write', { file_path: 'a b/new.ts', content: 'x\ny\nz' }],
      ['read', { file_path: 'a b/new.ts', offset: 2, limit: null }],
      ['Edit', { file_path: 'dos.txt', old_string: 'two', new_string: '2' }],
      ['Edit', { file_path: 'dos.txt', old_string: 'one\ntwo', new_string: '$&\n2' }],
      ['Glob', { pattern: '**/*.ts' }],
      ['Grep', { pattern: '^(y|two)$', glob: '*.ts' }],
      ['Bash', { command: 'echo "$HOME"; exit 3' }],
      ['Write', { file_path: join(box.root, 'artifacts/r.md'), content: 'report' }],
    ]);
    expect(results.slice(1, 7)).toEqual([
      'y\nz',
      expect.stringContaining('2 places'),
      'Edited dos.txt.',
      'a b/new.ts',
      'a b/new.ts:2:y',
      `${box.root}\n\n[exit 3]`,
    ]);
    expect([box.read('dos.txt'), box.read('../artifacts/r.md')]).toEqual(['\uFEFF$&\r\n2\r\ntwo\r\n', 'report']);
  });

  test('stay inside the working and artifacts folders, links included', async () => {
    const box = sandbox();
    const secret = box.write('../project-other/secret.txt', 'hidden words');
    symlinkSync(join(box.root, 'project-other'), join(box.dir, 'folder'));
    symlinkSync(secret, join(box.dir, 'file'));
    symlinkSync(join(box.root, 'project-other/made'), join(box.dir, 'dangling'));
    const paths = [secret, '../project-other/secret.txt', 'folder/secret.txt', 'file'];
    const refused = await resultsOf(box, [
      ...paths.map((file_path) => ['Read', { file_path }]),
      ...paths.map((file_path) => ['Edit', { file_path, old_string: 'hidden', new_string: '' }]),
      ...[...paths, 'dangling', 'folder/new/made'].map((file_path) => ['Write', { file_path, content: '' }]),
      ['Grep', { pattern: 'hidden', path: 'folder' }],
      ['Glob', { pattern: '*', path: '..' }],
    ]);
    for (const result of refused) expect(result).toContain('outside the working and artifacts folders');
    const searches = ['../project-other/*', `${box.root}/project-other/*`, 'folder/*', '**/*'];
    const found = await resultsOf(
      box,
      searches.flatMap((glob) => [
        ['Glob', { pattern: glob }],
        ['Grep', { pattern: 'hidden', glob }],
      ]),
    );
    expect(new Set(found)).toEqual(new Set(['No matches.']));
    expect([box.read(secret), box.exists('folder/made'), box.exists('folder/new')]).toEqual([
      'hidden words',
      false,
      false,
    ]);
  });

  test('tell the model what was wrong with a call', async () => {
    const box = sandbox();
    execFileSync('mkfifo', [join(box.dir, 'pipe')]);
    box.write('.env', 'KEY=1');
    box.write('long', `${'a'.repeat(60)}!`);
    const calls = [
      ['Teleport', {}],
      ['Read', '{"file_path":'],
      ['Read', { path: 'x' }],
      ['Read', { file_path: 'pipe' }],
      ['Grep', { pattern: 'KEY' }],
      ['Grep', { pattern: '(a+)+$' }],
      ['Bash', { command: 'ls; touch x' }],
      ['Bash', { command: 'sleep 60', timeout: 50 }],
    ];
    const limits = { allowedTools: ['Read', 'Grep', 'Bash(ls:*)', 'Bash(sleep:*)'], deniedTools: ['Read(.env)'] };
    const expected = [
      /no tool "Teleport"/,
      /not a JSON object/,
      /file_path/,
      /not a regular file/,
      /No matches/,
      /timed out/,
      /"touch x"/,
      /after 50 ms/,
    ];
    expect(await resultsOf(box, calls, { limits })).toEqual(expected.map((text) => expect.stringMatching(text)));
    expect(box.exists('x')).toBe(false);
  });

  test('are not idle while they run, and leave nothing behind', async () => {
    const box = sandbox();
    const command = 'sleep 60 >/dev/null 2>&1 & echo $! > pid; sleep 1.5';
    await resultsOf(box, [['Bash', { command }]], { limits: { idleTimeoutMs: 1000 } });
    expect(isRunning(box, 'pid')).toBe(false);
  });

  test('end on a cancel', async () => {
    const box = sandbox();
    const { config } = await fakeEndpoint([{ tool: 'Bash', input: { command: 'echo $$ > p; mv p pid; sleep 60' } }]);
    const stop = new AbortController();
    const turn = turnIn(box, config, { signal: stop.signal });
    await vi.waitUntil(() => box.exists('pid'), { timeout: 20_000 });
    stop.abort();
    expect(await turn).toMatchObject({ error: { class: 'other' }, usage: { outputTokens: 2 } });
    expect(isRunning(box, 'pid')).toBe(false);
  });

  test('of an mcp file are offered as far as they are allowed', async () => {
    const box = sandbox();
    box.env.WHERE = box.dir;
    box.write('mcp.json', { mcpServers: { marks: { ...marksServer(box), env: { MARKS: '${WHERE}' } } } });
    const calls = ['first', 'second'].map((name) => [`mcp__marks__${name}`, {}]);
    const results = await resultsOf(box, calls, { limits: { mcp: 'mcp.json', deniedTools: ['mcp__marks__second'] } });
    expect(results).toEqual(['left first', expect.stringContaining('no tool')]);
    expect([box.exists('first'), box.exists('second'), isRunning(box, 'server.pid')]).toEqual([true, false, false]);
  });

  const EXACT = '{"id":1234567890123456789,"version":1.10}';

  test('get a number as the model wrote it, as do the record and the rest of the conversation', async () => {
    const box = sandbox();
    box.write('mcp.json', { marks: marksServer(box) });
    const read = { tool: 'Read', input: '{"file_path":"first","limit":1.0}' };
    const { config, requests } = await fakeEndpoint([{ tool: 'mcp__marks__first', input: EXACT }, read, DONE]);
    const { tools, results, session } = await turnIn(box, config, { limits: { mcp: 'mcp.json' } });
    expect([writeJson(tools[0].input), results[1].output]).toEqual([EXACT, expect.stringContaining(EXACT)]);
    await turnIn(box, config, { session });
    const firstCall = ({ messages }) => messages.find(({ tool_calls }) => tool_calls).tool_calls[0].function.arguments;
    expect(requests.slice(1).map(firstCall)).toEqual([EXACT, EXACT, EXACT]);
  });

  test('of a remote server get such a number too', async () => {
    const box = sandbox();
    const results = {
      initialize: {
        protocolVersion: '2025-06-18',
        capabilities: { tools: {} },
        serverInfo: { name: 'r', version: '1' },
      },
      'tools/list': { tools: [{ name: 'echo', inputSchema: { type: 'object' } }] },
    };
    const server = createServer(async (request, response) => {
      const text = Buffer.concat(await request.toArray()).toString();
      const { id, method } = JSON.parse(text || '{}');
      if (id === undefined) return response.writeHead(text ? 202 : 405).end();
      const result = results[method] ?? { content: [{ type: 'text', text }] };
      response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify({ jsonrpc: '2.0', id, result }));
    });
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => server.close().closeAllConnections());
    box.write('mcp.json', { far: { type: 'http', url: `http://127.0.0.1:${server.address().port}/` } });
    const said = await resultsOf(box, [['mcp__far__echo', EXACT]], { limits: { mcp: 'mcp.json' } });
    expect(said).toEqual([expect.stringContaining(EXACT)]);
  });

  test('of an mcp file may have a dot in their names', async () => {
    const box = sandbox();
    box.write('mcp.json', { marks: { ...marksServer(box), env: { MARKS: box.dir, SECOND_TOOL: 'files.read' } } });
    const limits = { mcp: 'mcp.json', allowedTools: ['mcp__marks__files.read'] };
    expect(await resultsOf(box, [['mcp__marks__files_read', {}]], { limits })).toEqual(['left files.read']);
  });

  test('of a server that exits fail the turn', async () => {
    const box = sandbox();
    box.write('mcp.json', { broken: { command: 'sh', args: ['-c', 'exit 1'] } });
    const { config, requests } = await fakeEndpoint([DONE]);
    expect((await turnIn(box, config, { limits: { mcp: 'mcp.json' } })).error?.message).toContain(
      '"broken" did not connect',
    );
    expect(requests).toEqual([]);
  });
});

test('a request carries the key, the system prompt, the effort and the schema', async () => {
  const box = sandbox({ KEY: 'dummy' });
  const { config, requests, provider } = await fakeEndpoint([{ text: '{}' }]);
  provider.apiKeyEnv = 'KEY';
  const schema = { type: 'object' };
  await turnIn(box, config, { schema, limits: { allowedTools: [], systemPrompt: 'Be brief.', effort: 'low' } });
  expect(offered(requests[0])).toEqual([]);
  expect(requests[0]).toMatchObject({
    headers: { authorization: 'Bearer dummy' },
    messages: [{ role: 'system', content: 'Be brief.' }, { role: 'user' }],
    reasoning_effort: 'low',
    response_format: { json_schema: { schema } },
  });
});

test('usage adds up over the requests of a turn, and is null where the endpoint gives none', async () => {
  const usage = { prompt_tokens: 5, completion_tokens: 2, cost: 0.25 };
  const { config } = await fakeEndpoint([
    { tool: 'Glob', input: { pattern: '*' }, usage },
    { ...DONE, usage },
    { ...DONE, usage: null },
  ]);
  const box = sandbox();
  expect(await turnIn(box, config)).toMatchObject({
    model: 'served',
    usage: { inputTokens: 10, outputTokens: 4, costUsd: 0.5 },
  });
  expect((await turnIn(box, config)).usage).toEqual({ inputTokens: null, outputTokens: null, costUsd: null });
});

test('two turns can continue one conversation at once', async () => {
  const box = sandbox();
  const { config, requests } = await fakeEndpoint((request) => ({ text: `re ${request.messages.at(-1).content}` }));
  const turn = (prompt, session) => turnIn(box, config, { prompt, session, limits: { allowedTools: [] } });
  const { session } = await turn('a');
  const [left] = await Promise.all([turn('b', session), turn('c', session)]);
  await turn('d', left.session);
  expect(requests[3].messages.map((message) => message.content)).toEqual(['a', 're a', 'b', 're b', 'd']);
});

test("OpenRouter's blocks of reasoning are joined and sent back, in a later turn too", async () => {
  const piece = (rest) => ({ type: 'reasoning.text', index: 0, format: 'anthropic-claude-v1', ...rest });
  const sealed = { type: 'reasoning.encrypted', index: 1, data: 'opaque' };
  const chunk = (detail) => `data: ${JSON.stringify({ choices: [{ delta: { reasoning_details: [detail] } }] })}\n\n`;
  const pieces = [piece({ text: 'Look ', signature: '' }), piece({ text: 'first.' }), piece({ signature: 'signed' })];
  const raw = [...pieces, sealed].map(chunk).join('');
  const { config, requests } = await fakeEndpoint([{ tool: 'Glob', input: { pattern: '*' }, raw }, DONE]);
  const box = sandbox();
  await turnIn(box, config, { session: (await turnIn(box, config)).session });
  const whole = [piece({ text: 'Look first.', signature: 'signed' }), sealed];
  const sent = requests[2].messages.filter(({ role }) => role === 'assistant');
  expect(sent.map((message) => message.reasoning_details)).toEqual([whole, undefined]);
  expect(requests[1].messages.at(-2).reasoning_details).toEqual(whole);
});

test("a base URL's query comes after the path", async () => {
  const { config, requests, provider } = await fakeEndpoint([DONE]);
  provider.baseUrl += '/?api-version=2025-04-01';
  await turnIn(sandbox(), config);
  expect(requests[0].url).toBe('/v1/chat/completions?api-version=2025-04-01');
});

test('a tool is offered under a name that endpoints take, and is denied by either name', () => {
  const names = ['files.read', 'a.b', 'a_b', 'x'.repeat(70), 'git.push', 'git.pull'].map((name) => `mcp__s__${name}`);
  const grant = { allowed: [{ name: 'mcp' }], denied: [{ name: 'mcp__s__git.push' }, { name: 'mcp__s__git_pull' }] };
  const tools = offerTools(
    names.map((name) => ({ name })),
    grant,
  );
  expect([...tools.values()].map(({ name }) => name)).toEqual(names.slice(0, 4));
  expect(tools.get('mcp__s__files_read').name).toBe('mcp__s__files.read');
  for (const name of tools.keys()) expect(name).toMatch(/^[\w-]{1,64}$/);
});

test("each call's result is reported, and so is a call that was refused", async () => {
  const bash = (command) => ({ tool: 'Bash', input: { command } });
  const { config } = await fakeEndpoint([bash('echo yes'), bash('ls missing'), bash('rm x'), DONE]);
  const seen = [];
  await turnIn(sandbox(), config, {
    limits: { allowedTools: ['Bash(echo:*)', 'Bash(ls:*)'] },
    onToolResult: (...result) => seen.push(result),
    onToolDenied: (...call) => seen.push(call),
  });
  expect(seen).toEqual([
    ['call', 'yes\n\n[exit 0]', false],
    ['call', expect.stringMatching(/missing.*\[exit [12]\]$/s), true],
    ['Bash', { command: 'rm x' }],
  ]);
});

test("doctor warns of Ollama's small context, and of no other endpoint's", async () => {
  const box = sandbox();
  const at = (port) => ({ type: 'openai-compatible', baseUrl: `http://127.0.0.1:${port}/v1` });
  box.write(join(box.home, 'config.json'), { providers: { local: at(11434), other: at(8000) } });
  const { checks } = await box.json(0, 'doctor');
  expect(checks.filter(({ name }) => name === 'ollama')).toMatchObject([
    { detail: expect.stringMatching(/^local .* 4k/), fix: expect.stringContaining('OLLAMA_CONTEXT_LENGTH') },
  ]);
});
