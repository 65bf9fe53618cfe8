import { startOf } from '../../errors/shorten.ts';
import type { JsonObject } from '../../expression/types.ts';
import { errorOfRequest } from '../driver/errors.ts';
import type { AgentProgram } from '../driver/program.ts';
import { type Turn, TurnError } from '../driver/types.ts';
import { count, fields, text } from '../json.ts';
import { answerPermission, followToolCalls } from './tool-calls.ts';

const AUTH_REQUIRED = -32000;
const METHOD_NOT_FOUND = -32601;

/** The agent answered a request with an error, and is still there. */
export class AgentError extends TurnError {}

export interface Connection {
  /** Sends a request, and deals with all that the agent sends until it has answered. */
  request(method: string, params: JsonObject): Promise<JsonObject>;
  /** The session's running cost, if the agent has told it. */
  cost(): number | null;
  /** The pieces in which the reply came. */
  chunks(): string[];
}

function errorOf(error: JsonObject): AgentError {
  const detail = text(error.data) ?? text(fields(error.data).details);
  const message = [error.message, detail].filter(Boolean).join(': ');
  if (error.code === AUTH_REQUIRED) return new AgentError('fatal', `${message}. Sign in with the agent's own command`);
  // Some agents give the model's HTTP status as the code.
  const failure = errorOfRequest(count(error.code), message);
  return new AgentError(failure.class, failure.message, failure.outage);
}

/** Messages are handled strictly in order, so that a reply is whole when the answer to its prompt arrives. */
export function connect(turn: Turn, program: AgentProgram): Connection {
  const incoming = program.messages[Symbol.asyncIterator]();
  const readToolCall = followToolCalls(turn);
  let chunks: string[] = [];
  let lastId = 0;
  let cost: number | null = null;

  function readUpdate(update: JsonObject): void {
    const isCall = update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update';
    // What the model said before a call is not its final reply, and nor is what Gemini CLI has asked for again.
    if ((isCall && readToolCall(update)) || fields(update._meta).reset) {
      turn.report.text = '';
      chunks = [];
    }
    if (fields(update.cost).currency === 'USD') cost = count(fields(update.cost).amount);
    const said = update.sessionUpdate === 'agent_message_chunk' && text(fields(update.content).text);
    if (!said) return;
    turn.report.text += said;
    chunks.push(said);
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

  return { request, cost: () => cost, chunks: () => chunks };
}
