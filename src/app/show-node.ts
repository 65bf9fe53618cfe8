// A node's record, from the rows of its visits and of its children.

import { NO_USAGE } from '../engine/effects.ts';
import { startOf } from '../errors/shorten.ts';
import type { Recall, RecalledEntry } from '../record/memory.ts';
import type { ChildSummary, NodeRecord } from '../record/record.ts';
import type { Ask, Journal, OpenSleep } from '../store/journal.ts';
import { addUsage, type NodeRow, type ScopeRow, waitedFor } from '../store/rows.ts';
import { childrenByVisit, type PastChild } from './show-children.ts';
import { type Display, iso, isoOrNull } from './show-value.ts';

function recallOf(show: Display, { query, entries }: NonNullable<NodeRow['recalled']>): Recall {
  const shown: unknown = show.whole(entries);
  return { query: startOf(show.excerpt(query), 200), entries: Array.isArray(shown) ? (shown as RecalledEntry[]) : [] };
}

/** `visits` are those that the record stands for, the latest last, and `started` the children that they started. */
function nodeRecord(show: Display, visits: NodeRow[], started: ScopeRow[], children: ChildSummary[]): NodeRecord {
  const row = visits.at(-1) as NodeRow;
  const spoke = visits.findLast((visit) => visit.provider !== undefined && (visit === row || row.status !== 'skipped'));
  return {
    id: row.node,
    name: row.name ?? row.node,
    kind: row.kind,
    visit: row.visit,
    status: row.status,
    ...show.output(row.output ?? (row.kind === 'end' ? row.summary : undefined)),
    stderr: row.stderr && show.excerpt(row.stderr),
    ...show.mask({ error: row.error ?? null, reason: row.reason ?? null, cause: row.cause, compared: row.compared }),
    attempts: row.attempts,
    startedAt: isoOrNull(row.startedAt),
    endedAt: isoOrNull(row.endedAt),
    prompt: spoke?.prompt ? show.excerpt(spoke.prompt) : null,
    provider: spoke?.provider ?? null,
    model: spoke?.model ?? null,
    ...show.mask({ agentSession: spoke?.agentSession, denials: spoke?.denials }),
    usage: [...visits, ...started].reduce((sum, { usage }) => addUsage(sum, usage), NO_USAGE),
    turns: visits.reduce((sum, visit) => sum + (visit.turns ?? 0), 0),
    iterations: row.iterations,
    recalled: row.recalled && recallOf(show, row.recalled),
    summary: row.summary && show.excerpt(row.summary),
    review: row.review,
    next: row.next,
    answer: row.answer && { ...row.answer, at: iso(row.answer.at) },
    choice: row.choice && show.mask({ ...row.choice, at: iso(row.choice.at) }),
    children: children.length === 0 ? undefined : children,
    earlier:
      visits.length === 1
        ? undefined
        : visits.slice(0, -1).map(({ visit, status, startedAt, endedAt }) => {
            return { visit, status, startedAt: isoOrNull(startedAt), endedAt: isoOrNull(endedAt) };
          }),
  };
}

export function groupBy<Item>(items: Item[], keyOf: (item: Item) => string): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items) if (!groups.get(keyOf(item))?.push(item)) groups.set(keyOf(item), [item]);
  return groups;
}

/** Gives the record of some visits of one node of a scope. */
export function nodeRecorder(
  show: Display,
  journal: Journal,
  scope: string,
  waits: (Ask | OpenSleep)[],
  below: ScopeRow[],
): (visits: NodeRow[]) => NodeRecord {
  const direct = below.filter((child) => child.origin?.scope === scope);
  const byVisit = groupBy(direct, ({ origin }) => `${origin?.visit} ${origin?.node}`);
  const gated = new Set(
    waits
      .filter((wait) => wait.type !== 'step.offered' && !('brief' in wait))
      .map((ask) => ask.scope.slice(0, ask.scope.indexOf('/', scope.length) + 1)),
  );
  const sleeps = new Set<string | undefined>(
    waits.flatMap((wait) => (wait.type === 'wait.opened' && !wait.brief ? wait.ticket : [])),
  );
  const rows = new Map(direct.map((child) => [child.scope, child]));
  const parents = new Set(direct.map(({ origin }) => origin?.node));
  const histories = new Map<string, Map<number, PastChild[]>>();

  function childrenOf({ node, visit }: NodeRow): PastChild[] {
    if (!parents.has(node)) return [];
    if (!histories.has(node) && journal.visits(scope, node).length === 1) {
      const own = byVisit.get(`${visit} ${node}`) ?? [];
      return own.map(({ scope: child, workflow, origin }) => ({ scope: child, index: origin?.index ?? 0, workflow }));
    }
    const history = histories.get(node) ?? childrenByVisit(journal, scope, node);
    histories.set(node, history);
    return history.get(visit) ?? [];
  }

  const withStatus = ({ status, ...child }: PastChild): ChildSummary => ({
    ...child,
    status: status ?? (gated.has(child.scope) ? 'paused' : (rows.get(child.scope)?.status ?? 'running')),
  });

  return (visits) => {
    const started =
      direct.length === 0 ? [] : visits.flatMap(({ visit, node }) => byVisit.get(`${visit} ${node}`) ?? []);
    // A retry starts another child at the same index.
    const latest = new Map(childrenOf(visits.at(-1) as NodeRow).map((child) => [child.index, child]));
    const children = [...latest.values()].sort((a, b) => a.index - b.index).map(withStatus);
    const waitedMs = waitedFor(visits.at(-1) as NodeRow, () => journal.scope(''), Date.now()) || undefined;
    const asleep = sleeps.has((visits.at(-1) as NodeRow).ticket) || undefined;
    return Object.assign(nodeRecord(show, visits, started, children), { waitedMs, asleep });
  };
}
