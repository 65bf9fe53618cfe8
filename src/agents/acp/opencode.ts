import { randomUUID } from 'node:crypto';
import { parse } from 'jsonc-parser/lib/esm/main.js';
import type { JsonObject } from '../../expression/types.ts';
import { errorOfRequest } from '../driver/errors.ts';
import { queryAgent } from '../driver/own-records.ts';
import { CUT_OFF, sum, type Turn, TurnError } from '../driver/types.ts';
import { count, fields, list, text } from '../json.ts';
import { watchRetries } from './opencode-retries.ts';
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
  const message = text(data.message) ?? String(error.name);
  if (error.name === 'ProviderAuthError') return new TurnError('fatal', message);
  const failure = errorOfRequest(count(data.statusCode), message, text(data.responseBody));
  return failure.class === 'other' && data.isRetryable ? new TurnError('transient', message) : failure;
}

/** Over the protocol it gives the usage of its last request alone, no status with an error, and `end_turn` for a cut reply. */
async function review(turn: Turn, sessionId: string, began: number): Promise<void> {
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
  if ('problem' in result) turn.onNotice(`"opencode export" failed, so a cut reply would go unseen: ${result.problem}`);
  const { error, finish = 'stop' } = replies.at(-1) ?? {};
  if (error) throw failureOf(fields(error));
  if (finish !== 'stop')
    throw new TurnError('other', finish === 'length' ? CUT_OFF : `it stopped before it had finished (${finish})`);
}

/** An agent's own permissions are applied last, and no settings file can know this agent's name. */
export async function opencodeProfile(turn: Turn): Promise<Profile> {
  const mode = `tramline-${randomUUID()}`;
  const allowed = [
    ...ownTools(turn, PERMISSIONS),
    ...turn.servers.map(({ name }) => `${name}_*`),
    'external_directory',
  ];
  const permission = { '*': 'deny', ...Object.fromEntries(allowed.map((name) => [name, 'allow'])) };
  const given = fields(parse(turn.env.OPENCODE_CONFIG_CONTENT ?? '{}'));
  const agent = { ...fields(given.agent), [mode]: { mode: 'primary', permission }, title: { disable: true } };
  const { args, env, watch } = await watchRetries(turn);
  const began = Date.now();
  return {
    args: ['acp', ...args],
    watch,
    env: { ...env, OPENCODE_CONFIG_CONTENT: JSON.stringify({ ...given, agent, default_agent: mode }) },
    mode,
    review: (sessionId) => review(turn, sessionId, began),
  };
}
