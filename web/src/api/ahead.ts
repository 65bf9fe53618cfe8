// Reading a record takes a round trip, and longer the larger the run. Until it arrives, the feed gives nodes' statuses.
import type { FeedEvent, NodeRecord, RunRecord } from './types.ts';

export type StatusEvent = Extract<FeedEvent, { type: 'node.started' | 'node.ended' }>;

const UNKNOWN = {
  output: null,
  error: null,
  reason: null,
  attempts: 0,
  turns: 0,
  startedAt: null,
  endedAt: null,
  prompt: null,
  provider: null,
  model: null,
  usage: { inputTokens: null, outputTokens: null, costUsd: null },
};

/** The record, with the starts and ends of nodes that it does not reflect yet. */
export function ahead(record: RunRecord, events: StatusEvent[]): RunRecord {
  const later = events.filter(({ seq, scope }) => seq > record.seq && scope === record.scope);
  if (later.length === 0) return record;
  // A graph's record has a node's latest visit, and a flow's has every visit.
  const keyOf = (id: string, visit: number): string => (record.shape === 'flow' ? `${visit} ${id}` : id);
  const nodes = new Map(record.nodes.map((node) => [keyOf(node.id, node.visit), node]));
  for (const event of later) {
    const { node: id, name = id, kind, visit, at } = event;
    const known = nodes.get(keyOf(id, visit));
    const node: Omit<NodeRecord, 'status'> =
      known?.visit === visit
        ? known
        : { ...UNKNOWN, id, name, kind, visit, earlier: known && [...(known.earlier ?? []), known] };
    nodes.set(
      keyOf(id, visit),
      event.type === 'node.started'
        ? { ...node, status: 'running', startedAt: node.startedAt ?? at, endedAt: null }
        : { ...node, status: event.status, endedAt: at },
    );
  }
  return { ...record, nodes: [...nodes.values()] };
}
