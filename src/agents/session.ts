// Which conversation a turn starts from, and which it leaves behind.
import type { Json, JsonObject } from '../expression/types.ts';
import { fields } from './json.ts';
import type { Provider } from './providers/find.ts';
import type { TurnRequest, TurnResult } from './types.ts';

export interface Start {
  prompt: string;
  session: JsonObject | undefined;
}

const GO_ON =
  'Your last attempt at this task was cut short by an error. Go on from where it stopped, and do not repeat what is already done. Give your final reply in full.';

export function startOver(provider: Provider, { prompt, session, onNotice }: TurnRequest): Start {
  if (session === undefined || session === null) return { prompt, session: undefined };
  const { provider: owner, state } = fields(session);
  if (owner === provider.name) return { prompt, session: fields(state) };
  onNotice(`"${provider.name}" cannot continue another provider's conversation, so it starts a new one.`);
  return { prompt, session: undefined };
}

/** The task is stated again, since an agent that fails early may not have saved it. */
export function startUnfinished(provider: Provider, { prompt, unfinished }: TurnRequest): Start | undefined {
  const { provider: owner, state } = fields(unfinished);
  return owner === provider.name ? { prompt: `${prompt}\n\n${GO_ON}`, session: fields(state) } : undefined;
}

/**
 * The `session` of the turn's result. A conversation can itself be why a request is rejected, as when it has outgrown
 * the model's context. So after such an error it is kept only if this attempt called a tool.
 */
export function keptSession(
  request: TurnRequest,
  reported: Json | undefined,
  error: TurnResult['error'],
  hasWorked: boolean,
): Json | undefined {
  if (!error) return reported;
  if (error.class === 'other' && !hasWorked && !request.signal.aborted) return undefined;
  return reported ?? request.unfinished;
}
