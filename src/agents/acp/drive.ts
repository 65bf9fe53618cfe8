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

const PROFILES: Record<AcpType, (turn: Turn) => Profile | Promise<Profile>> = {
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
  const whole = [turn.limits.systemPrompt, history, turn.prompt].filter(Boolean).join('\n\n');
  // An agent runs a prompt that starts with `/name` as a command of its own, and Gemini CLI one with `$name` too.
  return /^\s*[/$]/.test(whole) ? `The task:\n${whole}` : whole;
}

/** Gives the failure that the agent answered with, if any. */
async function prompt(turn: Turn, agent: Connection, session: Session): Promise<TurnError | undefined> {
  try {
    const { stopReason, usage } = await agent.request('session/prompt', {
      sessionId: session.id,
      prompt: [{ type: 'text', text: promptText(turn, session.retold) }],
    });
    const { inputTokens, outputTokens } = fields(usage);
    const totals = { inputTokens: count(inputTokens), outputTokens: count(outputTokens), costUsd: agent.cost() };
    turn.report.usage = usageSince(totals, session.retold.length > 0 ? undefined : turn.session?.totals);
    if (stopReason === 'end_turn') return undefined;
    return new AgentError('other', `it stopped before it had finished (${stopReason})`);
  } catch (error) {
    if (error instanceof AgentError) return error;
    throw error;
  }
}

function keepSession(turn: Turn, session: Session, profile: Profile, told: number | null): void {
  const log = profile.log?.();
  if (profile.log && !log) return;
  const conversation = saveConversation<Exchange>(turn, [{ prompt: turn.prompt, reply: turn.report.text }]);
  const costUsd = told ?? (session.retold.length > 0 ? null : count(fields(turn.session?.totals).costUsd));
  turn.report.sessionId = log ?? session.id;
  turn.report.session = { id: session.id, cwd: turn.cwd, conversation, totals: { costUsd }, ...(log && { log }) };
}

export async function driveAcp(turn: Turn, type: AcpType): Promise<void> {
  const profile = await PROFILES[type](turn);
  const program = startAgent(turn, [...(turn.provider.config.args ?? []), ...profile.args], profile.env, profile.paths);
  const agent = connect(turn, program);
  const over = new AbortController();
  let session: Session | undefined;
  let failure: TurnError | undefined;
  let cutShort: TurnError | undefined;
  try {
    let hasAnswered = false;
    try {
      session = await openSession(turn, agent, profile);
      const sessionId = session.id;
      void profile.watch?.(sessionId, over.signal).then((error) => {
        cutShort = error;
        if (error) program.send({ jsonrpc: '2.0', method: 'session/cancel', params: { sessionId } });
      });
      failure = await prompt(turn, agent, session);
      hasAnswered = true;
    } finally {
      over.abort();
      await program.close(hasAnswered);
    }
    // First, because the agent's own records say more about a failure than the protocol does.
    await profile.review?.(session.id, agent.chunks());
    if (cutShort ?? failure) throw cutShort ?? failure;
  } catch (error) {
    throw cutShort ?? error;
  } finally {
    // Cost is a running total in the protocol. Tokens are counted by the turn, or from the start of the process.
    if (session) keepSession(turn, session, profile, agent.cost());
  }
}
