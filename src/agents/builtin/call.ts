import { createOpenAICompatible } from '@ai-sdk/openai-compatible';
import { InvalidResponseDataError } from 'ai';
import { messageOf } from '../../errors/refusal.ts';
import { startOf } from '../../errors/shorten.ts';
import { writeJson } from '../../expression/json.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { CUT_OFF, sum, type Turn, TurnError } from '../driver/types.ts';
import { fields, list, text } from '../json.ts';
import { classify, endpointError } from './errors.ts';
import type { Tool } from './tools.ts';

type Model = ReturnType<ReturnType<typeof createOpenAICompatible>['chatModel']>;
export type Message = Parameters<Model['doStream']>[0]['prompt'][number];

export interface Reply {
  text: string;
  /** Only what came as `reasoning_content`. Endpoints that send it want it back, and others refuse it. */
  reasoning: string;
  /** OpenRouter's blocks of reasoning, which it wants back as they were. */
  reasoningDetails: JsonObject[];
  calls: { toolCallId: string; toolName: string; input: string; providerOptions: Message['providerOptions'] }[];
}

/** The finish reasons, in the words of several servers, that mean that the model had said all. */
const FINISHED = new Set(['stop', 'stop_sequence', 'end_turn', 'eos', 'eos_token']);
const CALLED_TOOLS = new Set(['tool_calls', 'function_call', 'tool_use']);
const OUT_OF_TOKENS = new Set(['length', 'model_length', 'max_tokens']);

/** A proxy keeps a stalled stream alive with chunks that add nothing to the reply. */
function addsToReply(choice: Json): boolean {
  const { role: _, ...added } = fields(fields(choice).delta);
  return Object.values(added).some((part) => (Array.isArray(part) ? part.length > 0 : part));
}

/** A block's text comes in pieces and its signature last, and the signature holds only for the pieces joined. */
function addDetail(blocks: JsonObject[], piece: JsonObject): void {
  const last = blocks.at(-1);
  const field = piece.type === 'reasoning.summary' ? 'summary' : 'text';
  const continues = last && last.type === piece.type && last.index === piece.index && !last.signature;
  if (!continues || piece.type === 'reasoning.encrypted') blocks.push(piece);
  else {
    const filled = Object.fromEntries(Object.entries(piece).filter(([, value]) => value));
    Object.assign(last, filled, { [field]: (text(last[field]) ?? '') + (text(piece[field]) ?? '') });
  }
}

function readChunk(turn: Turn, chunk: JsonObject, reply: Reply, last: { usage: JsonObject }): void {
  if (chunk.error) {
    const body = fields(chunk.error);
    throw endpointError(text(body.message) ?? JSON.stringify(chunk.error), body);
  }
  if (list(chunk.choices).some(addsToReply)) turn.activity.progress();
  const delta = fields(fields(list(chunk.choices)[0]).delta);
  reply.reasoning += text(delta.reasoning_content) ?? '';
  for (const piece of list(delta.reasoning_details)) addDetail(reply.reasoningDetails, fields(piece));
  turn.report.model = text(chunk.model) || turn.report.model;
  if (chunk.usage) last.usage = fields(chunk.usage);
}

/** A wrong address often answers 200, with a page or a note of its own. No retry mends that. */
function checkIsStream(type: string | undefined, provider: string): void {
  if (type === undefined || type.includes('event-stream')) return;
  const advice = `Check providers.${provider}.baseUrl in config.json, which usually ends in /v1`;
  throw new TurnError('other', `the endpoint answered with ${type}, not with a stream of events. ${advice}`);
}

function checkFinish(reason: string | undefined, reply: Reply): void {
  if (!reason) throw new TurnError('transient', 'the stream ended before the reply was finished');
  const word = reason.toLowerCase();
  if (FINISHED.has(word) || (CALLED_TOOLS.has(word) && reply.calls.length > 0)) return;
  if (OUT_OF_TOKENS.has(word)) throw new TurnError('other', CUT_OFF);
  throw new TurnError('other', `the endpoint ended the reply with "${reason}", so it may not be whole`);
}

function modelOf(turn: Turn): Model {
  const { baseUrl = '', apiKeyEnv } = turn.provider.config;
  return createOpenAICompatible({
    name: 'endpoint',
    // The library appends its path to this text, so a query, such as Azure's `api-version`, is given apart.
    baseURL: baseUrl.replace(/[?#].*/s, ''),
    queryParams: Object.fromEntries(new URL(baseUrl).searchParams),
    apiKey: apiKeyEnv && turn.context.env[apiKeyEnv],
    includeUsage: true,
    supportsStructuredOutputs: true,
  }).chatModel(turn.model ?? '');
}

/** The library would round a number in a call's arguments, but sends them unchanged if they are given as text. */
function withExactCalls(message: Message): Message {
  if (message.role !== 'assistant') return message;
  const content = message.content.map((part) => {
    if (part.type !== 'tool-call') return part;
    const exact = writeJson(part.input);
    return exact === JSON.stringify(part.input) ? part : { ...part, input: exact };
  });
  return { ...message, content };
}

/** One request to the endpoint. */
export async function callModel(turn: Turn, prompt: Message[], tools: Map<string, Tool>): Promise<Reply> {
  const reply: Reply = { text: '', reasoning: '', reasoningDetails: [], calls: [] };
  const last: { usage: JsonObject } = { usage: {} };
  const request = new AbortController();
  // Local servers turn a response format into a grammar, under which the model cannot call a tool.
  const isShaped = turn.schema?.type === 'object' && tools.size === 0;
  try {
    const { stream, response } = await modelOf(turn).doStream({
      prompt: prompt.map(withExactCalls),
      tools: [...tools].map(([name, { description, schema }]) => ({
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
    checkFinish(reason, reply);
    return reply;
  } catch (error) {
    // What a later request streams starts on a line of its own.
    if (reply.text) turn.onText('\n');
    throw classify(error, turn.provider.config.baseUrl ?? '');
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
