import type { Event } from '../engine/events.ts';
import { Refusal } from '../errors/refusal.ts';

/** Every type of event, and whether it changes the rows or is only shown in the feed. */
export const EVENT_TYPES: Record<Event['type'], 'rows' | 'feed'> = {
  'run.started': 'rows',
  'run.resumed': 'rows',
  'run.paused': 'rows',
  'run.continued': 'rows',
  'run.stopping': 'feed',
  'run.ended': 'rows',
  'run.notice': 'feed',
  'run.forked': 'feed',
  'checkpoint.taken': 'rows',
  'workspace.assigned': 'feed',
  'worktree.opened': 'feed',
  'worktree.closed': 'feed',
  'changes.gathered': 'feed',
  'restore.requested': 'feed',
  'merge.started': 'feed',
  'merge.undone': 'feed',
  'files.restored': 'feed',
  'node.started': 'rows',
  'node.retrying': 'rows',
  'node.ended': 'rows',
  'node.reset': 'rows',
  'node.output': 'feed',
  'node.notice': 'feed',
  'turn.started': 'rows',
  'turn.prompted': 'rows',
  'turn.ended': 'rows',
  'tool.called': 'feed',
  'tool.ended': 'feed',
  'tool.denied': 'rows',
  'host.refused': 'feed',
  'step.offered': 'rows',
  'gate.opened': 'rows',
  'gate.answered': 'rows',
  'gate.outdated': 'feed',
  'ask.answered': 'rows',
  'wait.opened': 'rows',
  'wait.ended': 'rows',
  'signal.received': 'feed',
  'loop.iterated': 'rows',
  'loop.repeated': 'feed',
  'child.started': 'rows',
  'child.ended': 'rows',
  'memory.recalled': 'rows',
  'memory.drafted': 'feed',
};

/** To pass over an event that a newer release wrote would be to go on from a state that the run was never in. */
export function refusalOfUnknown({ type }: Event): Refusal | undefined {
  if (Object.hasOwn(EVENT_TYPES, type)) return undefined;
  const found = `an event of the type "${type}", which this release does not know`;
  return new Refusal('failed', `The run's journal has ${found}. Upgrade Tramline. The run is untouched.`);
}

export function knownEvent(event: Event): Event {
  const refusal = refusalOfUnknown(event);
  if (refusal) throw refusal;
  return event;
}
