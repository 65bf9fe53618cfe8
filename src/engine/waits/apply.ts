// What opening and closing a ticket, and the coming of a signal, do to the state.
import type { NodeState, RunState } from '../state.ts';
import type { Signal, WaitFact } from './types.ts';

export function closeWait(run: RunState, node: NodeState, at: number): void {
  if (node.open && node.open.kind !== 'sleep') run.answeredAt = at;
  node.open = undefined;
}

export function applyToWait(run: RunState, node: NodeState, event: WaitFact & { at: number }): void {
  if (event.type === 'wait.opened') {
    const { ticket, since, until, lapse, event: name, everyMs, reason, brief } = event;
    node.open = { kind: 'sleep', ticket, since, until, lapse, event: name, everyMs, reason, brief };
    if (reason === undefined) node.waitingSince = since;
    return;
  }
  closeWait(run, node, event.at);
  node.asked++;
  node.waitingSince = undefined;
  if (event.signal !== undefined) run.signals.unused.delete(event.signal);
}

export function receive({ signals }: RunState, { number, event, payload, id }: Signal): void {
  signals.count = number;
  signals.unused.set(number, { number, event, payload });
  if (id !== undefined) signals.ids.set(id, number);
}
