import type { NodeRecord } from '../../record/record.ts';

/** What its agent was refused, and how a person can go on where the agent stopped. */
export function agentNotes({ denials = [], agentSession, status }: NodeRecord, isAsked: boolean): string[] {
  const refused = denials.map(({ tool, calls }) => `${calls} ${calls > 1 ? 'calls' : 'call'} of ${tool}`);
  const said = refused.length > 0 ? [`Its agent was refused ${refused.join(', ')}.`] : [];
  if (!agentSession || !(isAsked || status === 'failed')) return said;
  const { id, command } = agentSession;
  return [...said, command ? `Take its conversation over with \`${command}\`.` : `Its agent's session is ${id}.`];
}
