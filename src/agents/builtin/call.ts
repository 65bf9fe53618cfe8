import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { APICallError, InvalidResponseDataError } from 'ai';
import { codeOf, messageOf } from '../../errors/refusal.ts';
import { startOf } from '../../errors/shorten.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { classOfStatus, sum, type Turn, TurnError } from '../driver/types.ts';
import { count, fields, list, parseObject, text } from '../json.ts';
import type { Tool } from './tools.ts';

type Model = ReturnType<ReturnType<typeof createOpenAICompatible>['chatModel']>;
export type Message = Parameters<Model['doStream']>[0]['prompt'][number];

export interface Reply {
  text: string;
  /** Only what came as `reasoning_content`. Endpoints that send it want it back, and others refuse it. */
  reasoning: string;
  calls: { toolCallId: string; toolName: string; input: string; providerOptions: Message['providerOptions'] }[];
}

const FATAL_CODES = new Set(['insufficient_quota', 'invalid_api_key', 'billing_hard_limit_reached']);
const PASSING_CODES = new Set(['rate_limit_exceeded', 'rate_limit_error', 'server_error', 'overloaded_error']);

/** `body` is the `error` object of a response, or of a chunk in the middle of one. */
function endpointError(message: string, body: JsonObject, status: number | null): TurnError {
  const codes = [String(body.code), String(body.type)];
  if (codes.some((code) => FATAL_CODES.has(code))) return new TurnError('fatal', message);
  if (status === null && codes.some((code) => PASSING_CODES.has(code))) return new TurnError('transient', message);
  return new TurnError(classOfStatus(status ?? count(body.code)), message);
}

function classify(error: unknown, baseUrl: string): TurnError {
  if (error instanceof TurnError) return error;
  if (APICallError.isInstance(error) && (error.statusCode ?? 0) >= 300) {
    const sent = error.responseBody?.trim() ?? '';
    const body = fields(parseObject(sent)?.error);
    // Servers differ in how they word a refusal, and one that is not in OpenAI's shape still says what to mend.
    const said = text(body.message) ?? (startOf(sent.replace(/\s+/g, ' '), 500) || error.message);
    return endpointError(`HTTP ${error.statusCode}: ${said}`, body, error.statusCode ?? null);
  }
  for (let cause = error; cause instanceof Error; cause = cause.cause) {
    if (codeOf(cause))
      return new TurnError(
        'transient',
        `the connection to ${new URL(baseUrl).origin} failed: ${cause.message || codeOf(cause)}`,
      );
  }
  return new TurnError('other', messageOf(error));
}

/** A proxy keeps a stalled stream alive with chunks that add nothing to the reply. */
function addsToReply(choice: Json): boolean {
  const { role: _, ...added } = fields(fields(choice).delta);
  return Object.values(added).some((part) => (Array.isArray(part) ? part.length > 0 : part));
}

function readChunk(turn: Turn, chunk: JsonObject, reply: Reply, last: { usage: JsonObject }): void {
  if (chunk.error) {
    const body = fields(chunk.error);
    throw endpointError(text(body.message) ?? JSON.stringify(chunk.error), body, null);
  }
  if (list(chunk.choices).some(addsToReply)) turn.activity.progress();
  reply.reasoning += text(fields(fields(list(chunk.choices)[0]).delta).reasoning_content) ?? '';
  turn.report.model = text(chunk.model) || turn.report.model;
  if (chunk.usage) last.usage = fields(chunk.usage);
}

/** A wrong address often answers 200, with a page or a note of its own. No retry mends that. */
function checkIsStream(type: string | undefined, provider: string): void {
  if (type === undefined || type.includes('event-stream')) return;
  const advice = `Check providers.${provider}.baseUrl in config.json, which usually ends in /v1`;
  throw new TurnError('other', `the endpoint answered with ${type}, not with a stream of events. ${advice}`);
}

function checkFinish(reason: string | undefined): void {
  if (reason === undefined) throw new TurnError('transient', 'the stream ended before the reply was finished');
  if (reason === 'length') throw new TurnError('other', "the reply was cut off at the model's token limit");
  if (reason === 'content_filter' || reason === 'error')
    throw new TurnError('other', `the endpoint ended the reply: ${reason}`);
}

/** One request to the endpoint. */
export async function callModel(turn: Turn, prompt: Message[], tools: Tool[]): Promise<Reply> {
  const { baseUrl = '', apiKeyEnv } = turn.provider.config;
  const model = createOpenAICompatible({
    name: 'endpoint',
    baseURL: baseUrl,
    apiKey: apiKeyEnv && turn.context.env[apiKeyEnv],
    includeUsage: true,
    supportsStructuredOutputs: true,
  }).chatModel(turn.model ?? '');
  const reply: Reply = { text: '', reasoning: '', calls: [] };
  const last: { usage: JsonObject } = { usage: {} };
  const request = new AbortController();
  // Local servers turn a response format into a grammar, under which the model cannot call a tool.
  const isShaped = turn.schema?.type === 'object' && tools.length === 0;
  try {
    const { stream, response } = await model.doStream({
      prompt,
      tools: tools.map(({ name, description, schema }) => ({
        type: 'function',
        name,
        description,
        inputSchema: schema,
      })),
      responseFormat: isShaped ? { type: 'json', schema: turn.schema } : undefined,
      providerOptions: { endpoint: { reasoningEffort: turn.effort, strictJsonSchema: false } },
      includeRawChunks: true,
      abortSignal: AbortSignal.any([turn.signal, request.signal]),
    });
    let reason: string | undefined;
    let hasChunks = false;
    for await (const part of stream) {
      hasChunks ||= part.type === 'raw';
      if (part.type === 'raw') readChunk(turn, fields(part.rawValue), reply, last);
      // Gemini refuses a tool's result unless its call comes back with the signature that it had.
      else if (part.type === 'tool-call')
        reply.calls.push({ ...part, providerOptions: { google: part.providerMetadata?.endpoint ?? {} } });
      else if (part.type === 'finish') reason = part.finishReason.raw;
      // The library's word for a stream with no finish reason, which is judged below.
      else if (part.type === 'error' && !InvalidResponseDataError.isInstance(part.error))
        throw new TurnError('other', `malformed stream: ${startOf(messageOf(part.error), 300)}`);
      else if (part.type === 'text-delta') {
        reply.text += part.delta;
        turn.onText(part.delta);
      }
    }
    if (!hasChunks) checkIsStream(response?.headers?.['content-type'], turn.provider.name);
    checkFinish(reason);
    return reply;
  } catch (error) {
    throw classify(error, baseUrl);
  } finally {
    request.abort();
    const { inputTokens, outputTokens, costUsd } = turn.report.usage;
    turn.report.usage = {
      inputTokens: sum(inputTokens, last.usage.prompt_tokens),
      outputTokens: sum(outputTokens, last.usage.completion_tokens),
      costUsd: sum(costUsd, last.usage.cost),
    };
  }
}
