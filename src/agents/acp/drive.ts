import type { JsonObject } from '../../expression/types.ts';
import { saveConversation } from '../driver/conversation.ts';
import { startAgent } from '../driver/program.ts';
import { type Turn, type TurnError, usageSince } from '../driver/types.ts';
import { count, fields } from '../json.ts';
import type { AcpType } from '../providers/capabilities.ts';
import { AgentError, type Connection, connect } from './connection.ts';
import { copilotProfile } from './copilot.ts';
import { geminiProfile } from './gemini.ts';
import { opencodeProfile } from './opencode.ts';
import { piProfile } from './pi.ts';
import type { Profile } from './profile.ts';
import { type Exchange, openSession, type Session } from './session.ts';

const PROFILES: Record<AcpType, (turn: Turn) => Profile> = {
  gemini: geminiProfile,
  opencode: opencodeProfile,
  copilot: copilotProfile,
  pi: piProfile,
  acp: () => ({ args: [] }),
};

/** The protocol has no system prompt, so that goes before the prompt. */
function promptText(turn: Turn, retold: Exchange[]): string {
  const earlier = retold.map(({ prompt, reply }) => `<user>\n${prompt}\n</user>\n<you>\n${reply}\n</you>`);
  const history = earlier.length > 0 && `The conversation so far:\n${earlier.join('\n')}`;
  return [turn.limits.systemPrompt, history, turn.prompt].filter(Boolean).join('\n\n');
}

/** Gives the session's running totals. */
async function prompt(turn: Turn, agent: Connection, session: Session): Promise<JsonObject> {
  const { stopReason, usage } = await agent.request('session/prompt', {
    sessionId: session.id,
    prompt: [{ type: 'text', text: promptText(turn, session.retold) }],
  });
  const { inputTokens, outputTokens } = fields(usage);
  const totals = { inputTokens: count(inputTokens), outputTokens: count(outputTokens), costUsd: agent.cost() };
  const earlier = session.retold.length > 0 ? undefined : turn.session?.totals;
  turn.report.usage = usageSince(totals, earlier);
  if (stopReason !== 'end_turn') throw new AgentError('other', `it stopped before it had finished (${stopReason})`);
  // Cost is a running total in the protocol. Tokens are counted by the turn, or from the start of the process.
  return { costUsd: totals.costUsd };
}

export async function driveAcp(turn: Turn, type: AcpType): Promise<void> {
  const profile = PROFILES[type](turn);
  const program = startAgent(turn, [...(turn.provider.config.args ?? []), ...profile.args], profile.env);
  const agent = connect(turn, program);
  let session: Session | undefined;
  let totals: JsonObject | undefined;
  let failure: TurnError | undefined;
  try {
    session = await openSession(turn, agent, profile);
    totals = await prompt(turn, agent, session);
  } catch (error) {
    if (!session || !(error instanceof AgentError)) throw error;
    failure = error;
  } finally {
    await program.close(totals !== undefined || failure !== undefined);
  }
  // First, because the agent's own records say more about a failure than the protocol does.
  const kept = await profile.review?.(session.id);
  if (failure) throw failure;
  const conversation = saveConversation<Exchange>(turn, [{ prompt: turn.prompt, reply: turn.report.text }]);
  turn.report.session = { id: session.id, conversation, totals: totals ?? null, ...kept };
}
