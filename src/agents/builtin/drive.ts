import type { Transport } from '@modelcontextprotocol/client';
import { messageOf } from '../../errors/refusal.ts';
import { startOf } from '../../errors/shorten.ts';
import { isObject } from '../../expression/evaluate.ts';
import { parseJson } from '../../expression/json.ts';
import type { JsonObject } from '../../expression/types.ts';
import { loadConversation, saveConversation } from '../driver/conversation.ts';
import { type Turn, TurnError } from '../driver/types.ts';
import { refuseCall } from '../permissions/refuse-call.ts';
import { CommandFailed } from './bash.ts';
import { callModel, type Message, type Reply } from './call.ts';
import { offerTools } from './offer.ts';
import { withRetries } from './retry.ts';
import { TOOLS, type Tool } from './tools.ts';

/** A model that calls tools for ever makes progress all the while, so `idle_timeout` would not stop it. */
const MAX_REQUESTS = 200;
const MAX_RESULT_CHARACTERS = 100_000;
const NOT_RUN = 'Error: The turn was stopped before this call was run.';

function systemMessage(turn: Turn, hasTools: boolean): Message[] {
  const setting = `You are carrying out one step of a workflow, and nobody can answer questions. The working folder is ${turn.cwd} and the artifacts folder is ${turn.artifactsDir}. Your last message is the step's result.`;
  const content = [hasTools && setting, turn.limits.systemPrompt].filter(Boolean).join('\n\n');
  return content ? [{ role: 'system', content }] : [];
}

type Call = Reply['calls'][number];

/** A number keeps its text, so that a long id reaches the tool as the model wrote it. */
function inputOf(call: Call): JsonObject | undefined {
  const input = parseJson(call.input || '{}');
  return isObject(input) ? input : undefined;
}

async function runTool(turn: Turn, tool: Tool, input: JsonObject, id: string): Promise<string> {
  turn.onTool(tool.name, input, id);
  turn.activity.toolStarted(id);
  let [said, isError] = ['', false];
  try {
    said = await tool.run(turn, input);
  } catch (error) {
    [said, isError] = [error instanceof CommandFailed ? error.message : `Error: ${messageOf(error)}`, true];
  } finally {
    turn.activity.toolEnded(id);
  }
  if (said.length > MAX_RESULT_CHARACTERS) said = `${startOf(said, MAX_RESULT_CHARACTERS)}\n[cut off]`;
  turn.onToolResult(id, said, isError);
  return said;
}

/** What goes wrong with a call is told to the model, which may then try something else. */
async function answerCall(turn: Turn, tools: Map<string, Tool>, call: Call): Promise<string> {
  if (turn.signal.aborted) return NOT_RUN;
  const names = [...tools.keys()];
  const spelled = names.find((name) => name.toLowerCase() === call.toolName.toLowerCase());
  const tool = tools.get(call.toolName) ?? tools.get(spelled ?? '');
  const input = inputOf(call);
  const refuse = (why: string): string => {
    turn.onNotice(why);
    return `Error: ${why}`;
  };
  if (!tool) {
    turn.onToolDenied(call.toolName, input ?? call.input);
    return refuse(`There is no tool "${call.toolName}" in this step. Its tools: ${names.join(', ') || 'none'}.`);
  }
  if (!input) return refuse(`The arguments of ${tool.name} are not a JSON object.`);
  try {
    const refusal = refuseCall(turn.grant, tool.name, input, turn.cwd);
    if (!refusal) return await runTool(turn, tool, input, call.toolCallId);
    turn.onToolDenied(tool.name, input);
    return refuse(refusal);
  } catch (error) {
    return refuse(messageOf(error));
  }
}

function assistantMessage({ text, reasoning, reasoningDetails, calls }: Reply): Message {
  const asked = calls.map((call) => ({ ...call, type: 'tool-call' as const, input: inputOf(call) ?? {} }));
  return {
    role: 'assistant',
    content: [{ type: 'reasoning', text: reasoning }, { type: 'text', text }, ...asked],
    ...(reasoningDetails.length > 0 && {
      providerOptions: { openaiCompatible: { reasoning_details: reasoningDetails } },
    }),
  };
}

/** Adds to `messages` as it goes, and leaves no call in them unanswered: endpoints refuse such a conversation. */
async function converse(turn: Turn, tools: Map<string, Tool>, messages: Message[]): Promise<void> {
  const earlier = [...systemMessage(turn, tools.size > 0), ...loadConversation<Message>(turn)];
  for (let requests = 0; requests < MAX_REQUESTS; requests++) {
    turn.signal.throwIfAborted();
    const reply = await withRetries(turn, () => callModel(turn, [...earlier, ...messages], tools));
    const isOverBudget = (turn.report.usage.costUsd ?? 0) > (turn.limits.maxCostUsd ?? Number.POSITIVE_INFINITY);
    if (reply.text.trim() || reply.calls.length > 0) messages.push(assistantMessage(reply));
    for (const call of reply.calls) {
      const { toolCallId, toolName } = call;
      const output = { type: 'text' as const, value: isOverBudget ? NOT_RUN : await answerCall(turn, tools, call) };
      messages.push({ role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] });
    }
    if (reply.calls.length === 0 || isOverBudget) {
      turn.report.text = reply.text;
      return;
    }
  }
  throw new TurnError('other', `the model was still calling tools after ${MAX_REQUESTS} requests. Split the task`);
}

/** A turn that fails is saved as well, so that its next attempt does not do the same work again. */
async function converseAndSave(turn: Turn, tools: Map<string, Tool>): Promise<void> {
  const messages: Message[] = [{ role: 'user', content: [{ type: 'text', text: turn.prompt }] }];
  try {
    await converse(turn, tools, messages);
  } finally {
    // Mistral, and many local models' templates, refuse a user's message straight after a tool's result.
    if (messages.at(-1)?.role === 'tool')
      messages.push({ role: 'assistant', content: [{ type: 'text', text: 'I was interrupted here.' }] });
    if (messages.length > 1) turn.report.session = { conversation: saveConversation(turn, messages) };
  }
}

export async function driveEndpoint(turn: Turn): Promise<void> {
  const opened: Transport[] = [];
  try {
    const tools = [...TOOLS];
    for (const server of turn.servers)
      tools.push(...(await (await import('./mcp.ts')).connectServer(turn, server, opened)));
    await converseAndSave(turn, offerTools(tools, turn.grant));
  } finally {
    turn.activity.stop();
    await Promise.allSettled(opened.map((transport) => transport.close()));
  }
}
