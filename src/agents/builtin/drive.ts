import type { Transport } from '@modelcontextprotocol/client';
import { messageOf } from '../../errors/refusal.ts';
import { loadConversation, saveConversation } from '../driver/conversation.ts';
import { type Turn, TurnError } from '../driver/types.ts';
import { parseObject } from '../json.ts';
import { refuseCall } from '../permissions/refuse-call.ts';
import { allowsTool } from '../permissions/rules.ts';
import { callModel, type Message, type Reply } from './call.ts';
import { TOOLS, type Tool } from './tools.ts';

/** A model that calls tools for ever makes progress all the while, so `idle_timeout` would not stop it. */
const MAX_REQUESTS = 200;
const MAX_RESULT_CHARACTERS = 100_000;

function systemMessage(turn: Turn, hasTools: boolean): Message[] {
  const setting = `You are carrying out one step of a workflow, and nobody can answer questions. The working folder is ${turn.cwd} and the artifacts folder is ${turn.artifactsDir}. Your last message is the step's result.`;
  const content = [hasTools && setting, turn.limits.systemPrompt].filter(Boolean).join('\n\n');
  return content ? [{ role: 'system', content }] : [];
}

/** What goes wrong with a call is told to the model, which may then try something else. */
async function runCall(turn: Turn, tools: Tool[], call: Reply['calls'][number]): Promise<string> {
  turn.signal.throwIfAborted();
  const tool = tools.find(({ name }) => name.toLowerCase() === call.toolName.toLowerCase());
  const input = parseObject(call.input || '{}');
  const refuse = (why: string): string => {
    turn.onNotice(why);
    return `Error: ${why}`;
  };
  const names = tools.map(({ name }) => name).join(', ') || 'none';
  if (!tool) return refuse(`There is no tool "${call.toolName}" in this step. Its tools: ${names}.`);
  if (!input) return refuse(`The arguments of ${tool.name} are not a JSON object.`);
  turn.activity.toolStarted(call.toolCallId);
  try {
    const refusal = refuseCall(turn.grant, tool.name, input, turn.cwd);
    if (refusal) return refuse(refusal);
    turn.onTool(tool.name, input);
    const result = await tool.run(turn, input);
    return result.length > MAX_RESULT_CHARACTERS ? `${result.slice(0, MAX_RESULT_CHARACTERS)}\n[cut off]` : result;
  } catch (error) {
    return `Error: ${messageOf(error)}`;
  } finally {
    turn.activity.toolEnded(call.toolCallId);
  }
}

async function converse(turn: Turn, tools: Tool[]): Promise<void> {
  const earlier = [...systemMessage(turn, tools.length > 0), ...loadConversation<Message>(turn)];
  const messages: Message[] = [{ role: 'user', content: [{ type: 'text', text: turn.prompt }] }];
  for (let requests = 0; requests < MAX_REQUESTS; requests++) {
    const { text, reasoning, calls } = await callModel(turn, [...earlier, ...messages], tools);
    const [cost, budget] = [turn.report.usage.costUsd ?? 0, turn.limits.maxCostUsd ?? Number.POSITIVE_INFINITY];
    const asked = calls.map((call) => ({ ...call, type: 'tool-call' as const, input: parseObject(call.input) ?? {} }));
    messages.push({
      role: 'assistant',
      content: [{ type: 'reasoning', text: reasoning }, { type: 'text', text }, ...asked],
    });
    if (calls.length === 0 || cost > budget) {
      turn.report.text = text;
      turn.report.session = { conversation: saveConversation(turn, messages) };
      return;
    }
    for (const call of calls) {
      const { toolCallId, toolName } = call;
      const output = { type: 'text' as const, value: await runCall(turn, tools, call) };
      messages.push({ role: 'tool', content: [{ type: 'tool-result', toolCallId, toolName, output }] });
    }
  }
  throw new TurnError('other', `the model was still calling tools after ${MAX_REQUESTS} requests. Split the task`);
}

export async function driveEndpoint(turn: Turn): Promise<void> {
  const opened: Transport[] = [];
  try {
    const tools = [...TOOLS];
    for (const server of turn.servers)
      tools.push(...(await (await import('./mcp.ts')).connectServer(turn, server, opened)));
    await converse(
      turn,
      tools.filter((tool) => allowsTool(turn.grant, tool.name)),
    );
  } finally {
    turn.activity.stop();
    await Promise.allSettled(opened.map((transport) => transport.close()));
  }
}
