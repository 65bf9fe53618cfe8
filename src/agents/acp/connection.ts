import { startOf } from '../../errors/shorten.ts';
import type { JsonObject } from '../../expression/types.ts';
import type { AgentProgram } from '../driver/program.ts';
import { classOfStatus, type Turn, TurnError } from '../driver/types.ts';
import { count, fields, list, text } from '../json.ts';
import { allowsTool } from '../permissions/rules.ts';

const AUTH_REQUIRED = -32000;
const METHOD_NOT_FOUND = -32601;

/** The protocol's kinds of tool call, and the tools of which a node needs one to make such a call. */
const KINDS = new Map([
  ['read', ['Read', 'Glob']],
  ['search', ['Grep', 'Glob', 'WebSearch']],
  ['edit', ['Edit', 'Write']],
  ['delete', ['Edit', 'Write']],
  ['move', ['Edit', 'Write']],
  ['execute', ['Bash']],
  ['fetch', ['WebFetch', 'WebSearch']],
]);

/** The agent answered a request with an error, and is still there. */
export class AgentError extends TurnError {}

export interface Connection {
  /** Sends a request, and deals with all that the agent sends until it has answered. */
  request(method: string, params: JsonObject): Promise<JsonObject>;
  /** The session's running cost, if the agent has told it. */
  cost(): number | null;
}

function errorOf(error: JsonObject): AgentError {
  const detail = text(error.data) ?? text(fields(error.data).details);
  const message = [error.message, detail].filter(Boolean).join(': ');
  if (error.code === AUTH_REQUIRED) return new AgentError('fatal', `${message}. Sign in with the agent's own command`);
  // Some agents give the model's HTTP status as the code.
  return new AgentError(classOfStatus(count(error.code)), message);
}

function answerPermission(turn: Turn, params: JsonObject): JsonObject {
  const call = fields(params.toolCall);
  const needed = KINDS.get(String(call.kind));
  const isAllowed = !needed || needed.some((tool) => allowsTool(turn.grant, tool));
  if (!isAllowed) {
    turn.activity.toolEnded(String(call.toolCallId));
    turn.onNotice(`"${call.title}" is not allowed in this step.`);
  }
  // Never "always", which the agent might save in the user's settings.
  const wanted = isAllowed ? 'allow_once' : 'reject_once';
  const optionId = fields(list(params.options).find((option) => fields(option).kind === wanted)).optionId;
  return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
}

/** Messages are handled strictly in order, so that a reply is whole when the answer to its prompt arrives. */
export function connect(turn: Turn, program: AgentProgram): Connection {
  const incoming = program.messages[Symbol.asyncIterator]();
  const waiting = new Map<string, JsonObject>();
  const announced = new Set<string>();
  let lastId = 0;
  let cost: number | null = null;

  function readToolCall(update: JsonObject): void {
    const id = String(update.toolCallId);
    const call = { ...waiting.get(id), ...update };
    const isOver = call.status === 'completed' || call.status === 'failed';
    if (isOver) turn.activity.toolEnded(id);
    else if (call.status === 'in_progress' || call.kind === 'execute') turn.activity.toolStarted(id);
    if (announced.has(id)) return;
    // What the model said before a call is not its final reply.
    turn.report.text = '';
    const input = fields(call.rawInput);
    // Some agents announce a call before they have its arguments.
    if (call.status === 'pending' && call.rawInput && Object.keys(input).every((key) => key === 'cwd')) {
      waiting.set(id, call);
      return;
    }
    announced.add(id);
    const names = KINDS.get(String(call.kind)) ?? [];
    const name = names.find((tool) => allowsTool(turn.grant, tool)) ?? names[0];
    turn.onTool(name ?? text(call.title) ?? 'tool', call.rawInput ?? { title: call.title ?? null });
  }

  function readUpdate(update: JsonObject): void {
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update') readToolCall(update);
    if (fields(update.cost).currency === 'USD') cost = count(fields(update.cost).amount);
    const said = update.sessionUpdate === 'agent_message_chunk' && text(fields(update.content).text);
    if (!said) return;
    turn.report.text += said;
    turn.onText(said);
  }

  function serve({ id = null, method, params }: JsonObject): void {
    const answer: JsonObject =
      method === 'session/request_permission'
        ? { result: answerPermission(turn, fields(params)) }
        : { error: { code: METHOD_NOT_FOUND, message: `${method} is not supported` } };
    program.send({ jsonrpc: '2.0', id, ...answer });
  }

  async function request(method: string, params: JsonObject): Promise<JsonObject> {
    const id = ++lastId;
    program.send({ jsonrpc: '2.0', id, method, params });
    for (let next = await incoming.next(); !next.done; next = await incoming.next()) {
      const message = next.value;
      turn.activity.progress();
      if (message.method === undefined) {
        if (message.error) throw errorOf(fields(message.error));
        if (message.id === id) return fields(message.result);
        throw new TurnError(
          'other',
          `malformed stream: an answer to no request: ${startOf(JSON.stringify(message), 200)}`,
        );
      }
      if (message.id !== undefined) serve(message);
      // Updates at any other time are the replay of an earlier conversation.
      else if (message.method === 'session/update' && method === 'session/prompt')
        readUpdate(fields(fields(message.params).update));
    }
    throw await program.died();
  }

  return { request, cost: () => cost };
}
