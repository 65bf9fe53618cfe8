import { once } from 'node:events';
import { createServer } from 'node:http';
import { LLMock } from '@copilotkit/aimock';
import { onTestFinished } from 'vitest';

export const SERVED = { anthropic: 'claude-sonnet-4-5-20250929', other: 'served-model' };
export const TOKENS = { input: 100, output: 20 };

const ERROR_TYPES = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  429: 'rate_limit_error',
  503: 'api_error',
};

const usage = {
  ...{ prompt_tokens: TOKENS.input, input_tokens: TOKENS.input, promptTokenCount: TOKENS.input },
  ...{ completion_tokens: TOKENS.output, output_tokens: TOKENS.output, candidatesTokenCount: TOKENS.output },
};

/** For Codex: a call of `a/b` is one of `b` in the namespace `a`, and a cut reply ends with an event of its own. */
function asOpenAiSends(text) {
  const named = text.replace(/"name":"(mcp__\w+)\/(\w+)"/g, '"namespace":"$1","name":"$2"');
  const cut = '"status":"incomplete"';
  if (!named.includes(cut)) return named;
  const explained = named.replaceAll(cut, `${cut},"incomplete_details":{"reason":"max_output_tokens"}`);
  return explained.replaceAll('response.completed', 'response.incomplete');
}

/** Keeps each request as it was sent, and gives a failed one the headers, body or lost connection that it should have. */
function relay(url, bodies, faults) {
  return createServer(async (request, response) => {
    try {
      const body = Buffer.concat(await request.toArray()).toString();
      if (body) bodies.push(body);
      const headers = { 'content-type': 'application/json', connection: 'close' };
      const answer = await fetch(url + request.url, { method: request.method, headers, body: body || undefined });
      const text = asOpenAiSends(await answer.text());
      const fault = (answer.status >= 400 && faults.shift()) || {};
      if (fault.drop) return response.destroy();
      response
        .writeHead(answer.status, {
          'content-type': answer.headers.get('content-type') ?? 'text/plain',
          ...fault.headers,
        })
        .end(fault.body ? JSON.stringify(fault.body) : text);
    } catch {
      response.destroy();
    }
  });
}

/**
 * A model on loopback that speaks Anthropic's, OpenAI's and Google's protocols until the test ends.
 * `script` is given each request, in the shape of a chat completion, and its number from 1. It answers with
 * `{text, finish?}`, `{tool, input, text?}`, `{status, code?, headers?, body?}`, `{drop: true}` or `{stall: true}`.
 */
export async function scriptedModel(script) {
  const mock = new LLMock({ host: '127.0.0.1', port: 0, logLevel: 'silent' });
  const requests = [];
  const stalled = [];
  const faults = [];
  mock.on({ predicate: () => true }, async (request) => {
    requests.push(request);
    const reply = await script(request, requests.length);
    const { text, finish, tool, input, drop, status = drop && 500, code, stall } = reply;
    if (status) faults.push(reply);
    if (stall) await new Promise((release) => stalled.push(release));
    const type = ERROR_TYPES[status];
    if (status) return { status, error: { message: 'The scripted model says no.', type, code } };
    const model = request.model?.startsWith('claude') ? SERVED.anthropic : SERVED.other;
    if (!tool) return { model, usage, content: text ?? '', finishReason: finish };
    return { model, usage, content: text, toolCalls: [{ name: tool, arguments: JSON.stringify(input) }] };
  });
  const bodies = [];
  const front = relay(await mock.start(), bodies, faults);
  await once(front.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(async () => {
    for (const release of stalled) release();
    front.close().closeAllConnections();
    await mock.stop();
  });
  return { url: `http://127.0.0.1:${front.address().port}`, requests, bodies };
}

/** Gives the replies in order, and then repeats the last. */
export const inOrder =
  (...replies) =>
  (_request, number) =>
    replies[Math.min(number, replies.length) - 1];

export const toolsOffered = (request) => (request.tools ?? []).map((tool) => tool.function?.name ?? tool.type).sort();
