// What the end of a turn does to its node's `detour`.
import type { Event } from '../events.ts';
import type { NodeState } from '../state.ts';

export function applyToDetour(node: NodeState, event: Extract<Event, { type: 'turn.ended' }>): void {
  const { candidate = 0, next, outage, error, mismatch, conversation, usedTools, at } = event;
  if (!error && !mismatch) node.detour = undefined;
  else if (next || candidate > 0) node.detour ??= { candidate, refusals: [], conversations: {}, waits: 0 };
  const { detour } = node;
  if (!detour) return;
  if (error && conversation) detour.conversations[candidate] = conversation;
  else delete detour.conversations[candidate];
  detour.usedTools ??= usedTools;
  if (!next) return;
  // Each candidate has the node's retries to itself.
  if (next.candidate !== candidate) node.retries = 0;
  detour.candidate = next.candidate;
  // Another model of the same provider goes on from the latest conversation, and another provider from its own.
  const own = detour.conversations[next.candidate];
  if (own && own.provider !== conversation?.provider) node.unfinished = own;
  if (next.at === undefined) detour.refusals.push({ candidate, outage, error });
  else Object.assign(detour, { refusals: [], waits: detour.waits + 1, waitingSince: detour.waitingSince ?? at });
}

/** A resume starts with the first choice again, so it is that one's conversation which is kept. */
export function endDetour(node: NodeState): void {
  if (!node.detour) return;
  node.unfinished = node.detour.conversations[0] ?? node.unfinished;
  node.detour = undefined;
}
