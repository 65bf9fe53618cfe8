import { useEffect, useState } from 'react';
import { type ApiError, get } from '../api/client.ts';
import type { Changes, InboxEntry } from '../api/types.ts';
import { loadViewer } from './PatchView.tsx';

export type GateChanges = { changes: Changes } | { error: ApiError };

async function read(run: string, ticket: string): Promise<GateChanges> {
  try {
    const changes = await get<Changes>(['runs', run, 'changes'], { ticket });
    // If it does not load, the card says so in its place.
    if (changes.files.length > 0) await loadViewer().catch(() => {});
    return { changes };
  } catch (error) {
    return { error: error as ApiError };
  }
}

/**
 * The first of the gates, as far as their diffs have arrived. A card waits for its diff, so that it cannot be answered
 * unread and does not grow under the pointer. A gate's diff never changes, so each is read once, and one at a time.
 */
export function useGateChanges(gates: InboxEntry[]): { gate: InboxEntry; diff?: GateChanges }[] {
  const [known, setKnown] = useState(new Map<InboxEntry, GateChanges>());
  const next = gates.find((gate) => gate.checkpoints && !gate.options && !known.has(gate));
  useEffect(() => {
    if (next) void read(next.run, next.ticket).then((diff) => setKnown((before) => new Map(before).set(next, diff)));
  }, [next]);
  return gates.slice(0, next && gates.indexOf(next)).map((gate) => ({ gate, diff: known.get(gate) }));
}
