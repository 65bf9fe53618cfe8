import { randomUUID } from 'node:crypto';
import { parse } from 'jsonc-parser/lib/esm/main.js';
import type { JsonObject } from '../../expression/types.ts';
import { queryAgent } from '../driver/own-records.ts';
import { classOfStatus, sum, type Turn, TurnError } from '../driver/types.ts';
import { count, fields, list, text } from '../json.ts';
import { ownTools, type Profile } from './profile.ts';

const PERMISSIONS = {
  Read: ['read'],
  Glob: ['glob', 'list'],
  Grep: ['grep'],
  Edit: ['edit'],
  Bash: ['bash'],
  WebFetch: ['webfetch'],
  WebSearch: ['websearch'],
  TodoWrite: ['todowrite'],
};

function failureOf(error: JsonObject): TurnError {
  const data = fields(error.data);
  const byStatus = error.name === 'ProviderAuthError' ? 'fatal' : classOfStatus(count(data.statusCode));
  const errorClass = byStatus === 'other' && data.isRetryable ? 'transient' : byStatus;
  return new TurnError(errorClass, text(data.message) ?? String(error.name));
}

/** Over the protocol it gives the usage of its last request alone, and no status with an error. */
async function review(turn: Turn, sessionId: string, began: number): Promise<undefined> {
  const result = await queryAgent(turn, ['export', sessionId]);
  const replies = list(fields('answer' in result && result.answer).messages)
    .map((message) => fields(fields(message).info))
    .filter((info) => info.role === 'assistant' && (count(fields(info.time).created) ?? 0) >= began);
  const tokens = replies.map((info) => fields(info.tokens));
  turn.report.usage = {
    inputTokens: sum(...tokens.flatMap(({ input, cache }) => [input, fields(cache).read, fields(cache).write])),
    outputTokens: sum(...tokens.flatMap(({ output, reasoning }) => [output, reasoning])),
    // It prices a model that it does not know at nothing.
    costUsd: sum(...replies.map((info) => info.cost)) || null,
  };
  const error = replies.at(-1)?.error;
  if (error) throw failureOf(fields(error));
}

/** An agent's own permissions are applied last, and no settings file can know this agent's name. */
export function opencodeProfile(turn: Turn): Profile {
  const mode = `tramline-${randomUUID()}`;
  const allowed = [
    ...ownTools(turn, PERMISSIONS),
    ...turn.servers.map(({ name }) => `${name}_*`),
    'external_directory',
  ];
  const permission = { '*': 'deny', ...Object.fromEntries(allowed.map((name) => [name, 'allow'])) };
  const given = fields(parse(turn.env.OPENCODE_CONFIG_CONTENT ?? '{}'));
  const agent = { ...fields(given.agent), [mode]: { mode: 'primary', permission }, title: { disable: true } };
  const began = Date.now();
  return {
    args: ['acp'],
    env: { OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...given, agent, default_agent: mode }) },
    mode,
    review: (sessionId) => review(turn, sessionId, began),
  };
}
