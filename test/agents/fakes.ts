import { once } from 'node:events';
import { chmodSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';

/** Puts ./fake-agent.mjs on the sandbox's PATH as `name`, to go through `steps`. Gives its path. */
export function fakeAgent(box, name, steps = []) {
  box.write('steps.json', steps);
  const file = box.write(join(box.bin, name), `#!/bin/sh\nexec node '${import.meta.dirname}/fake-agent.mjs' "$@"\n`);
  chmodSync(file, 0o755);
  return file;
}

/** Claude Code's last line. */
export const claudeResult = (rest = {}) => ({
  say: {
    type: 'result',
    subtype: 'success',
    result: 'Done.',
    session_id: 'first',
    total_cost_usd: 0.25,
    usage: { input_tokens: 1, cache_read_input_tokens: 10, output_tokens: 2 },
    ...rest,
  },
});

function stream(response, { text, tool, input = {}, finish, usage, raw, end = 'done', delta, extra_content }) {
  const send = (chunk) => response.write(`data: ${JSON.stringify({ id: 'r', model: 'served', ...chunk })}\n\n`);
  const call = { name: tool, arguments: typeof input === 'string' ? input : JSON.stringify(input) };
  const tool_calls = tool && [{ index: 0, id: 'call', type: 'function', function: call, extra_content }];
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  send({ choices: [{ index: 0, delta: { role: 'assistant', content: text, tool_calls, ...delta } }] });
  if (raw) response.write(raw);
  if (end === 'hum') {
    const timer = setInterval(() => send({ choices: [{ index: 0, delta: { role: 'assistant', content: '' } }] }), 50);
    return response.on('close', () => clearInterval(timer));
  }
  if (end === 'stall') return;
  if (end === 'early') return response.end();
  if (end === 'reset') return setTimeout(() => response.destroy(), 20);
  const finish_reason = finish ?? (tool ? 'tool_calls' : 'stop');
  send({
    choices: [{ index: 0, delta: {}, finish_reason }],
    usage: usage === undefined ? { prompt_tokens: 5, completion_tokens: 2 } : usage,
  });
  response.end('data: [DONE]\n\n');
}

/** A chat-completions endpoint on loopback. `replies` is a list whose last entry repeats, or a function of the request. */
export async function fakeEndpoint(replies) {
  const requests = [];
  const server = createServer(async (request, response) => {
    const body = { ...JSON.parse(Buffer.concat(await request.toArray())), headers: request.headers, url: request.url };
    requests.push(body);
    const reply = Array.isArray(replies) ? replies[Math.min(requests.length, replies.length) - 1] : replies(body);
    if (!reply.status) return stream(response, reply);
    if (reply.body) return response.writeHead(reply.status, { 'content-type': reply.type }).end(reply.body);
    response
      .writeHead(reply.status, reply.headers)
      .end(JSON.stringify({ error: { message: reply.message ?? 'No.', code: reply.code, metadata: reply.metadata } }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const provider = {
    type: 'openai-compatible',
    baseUrl: `http://127.0.0.1:${server.address().port}/v1`,
    model: 'asked',
  };
  return { requests, provider, config: { defaultProvider: 'local', providers: { local: provider } } };
}

export const offered = (request) => (request.tools ?? []).map((tool) => tool.function.name).sort();
