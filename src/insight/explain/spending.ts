// Where the time and the money went.

import type { NodeRecord } from '../../record/record.ts';
import { traitsOf } from '../../workflow/traits.ts';
import { groupsAround, type Level, msOf, type RunReader, totalOf } from '../reader.ts';
import type { NodeSpending, Spending } from '../types.ts';

const SHOWN = 8;

/** The first release kept no `waitedMs`, and there a gate's whole time is its wait. */
function waitOf(visit: NodeRecord): number {
  const { performer } = traitsOf(visit.kind);
  if (performer === 'child' || performer === 'members') return 0;
  return visit.waitedMs ?? (performer === 'person' ? msOf(visit) : 0);
}

/** Waits that were open together are counted once. */
function timeWaiting(visits: NodeRecord[]): number {
  const spans = visits.map((visit) => ({ from: Date.parse(visit.startedAt ?? ''), ms: waitOf(visit) }));
  let [total, reached] = [0, 0];
  for (const { from, ms } of spans.sort((a, b) => a.from - b.from)) {
    total += Math.max(0, from + ms - Math.max(from, reached));
    reached = Math.max(reached, from + ms);
  }
  return total;
}

export async function spendingOf(reader: RunReader, top: Level, only?: string): Promise<Spending> {
  const all: NodeSpending[] = [];
  const waiters: NodeRecord[] = [];
  const isAsked = (id: string): boolean => only !== undefined && [id, ...groupsAround(top, id)].includes(only);
  const children = top.record.nodes.flatMap((node) => (isAsked(node.id) ? (node.children ?? []) : []));
  const levels = only === undefined ? await reader.below(top) : [top];
  for (const { scope } of children) levels.push(...(await reader.below(await reader.level(scope))));
  for (const level of levels) {
    const critical = new Set(level === top ? level.record.criticalPath : []);
    for (const [node, visits] of await reader.visits(level)) {
      if (level === top && only !== undefined && !isAsked(node)) continue;
      const { name, kind } = visits[0] as NodeRecord;
      waiters.push(...visits.filter((visit) => waitOf(visit) > 0));
      if (kind === 'wait' || kind === 'ask') continue;
      const about = { scope: level.record.scope, node, name, kind };
      all.push({ ...about, ...totalOf(visits), visits: visits.length, onCriticalPath: critical.has(node) });
    }
  }
  const costOf = ({ usage }: NodeSpending): number => usage.costUsd ?? 0;
  const dearest = new Set(
    all
      .filter((node) => costOf(node) > 0)
      .sort((a, b) => costOf(b) - costOf(a))
      .slice(0, SHOWN),
  );
  const nodes = all.sort((a, b) => b.ms - a.ms).filter((node, rank) => rank < SHOWN || dearest.has(node));
  const { wallMs, criticalPathMs, criticalPath, usage } = top.record;
  return { wallMs, criticalPathMs, criticalPath, waitedMs: timeWaiting(waiters), usage, nodes };
}
