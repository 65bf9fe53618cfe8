// The children that a visit of a node stands for.
import type { Value } from '../engine/value.ts';
import { startOf } from '../errors/shorten.ts';
import type { ChildSummary } from '../record/record.ts';
import type { Journal } from '../store/journal.ts';
import type { Display } from './show-value.ts';

const ITEM_LENGTH = 200;

/** `status` is absent for a child that had not ended in that visit. */
export type PastChild = Omit<ChildSummary, 'status'> & Partial<Pick<ChildSummary, 'status'>>;

/**
 * The children of each visit of a node. Their rows cannot tell: a resumed visit keeps the children that had succeeded
 * without starting them, and takes over those that had not.
 */
export function childrenByVisit(journal: Journal, scope: string, node: string): Map<number, PastChild[]> {
  const byVisit = new Map<number, Map<string, PastChild>>();
  let kept = new Map<string, PastChild>();
  for (const event of journal.events(0, { scope, node })) {
    if (!('visit' in event)) continue;
    const isFresh = event.type === 'node.reset' && !event.keep;
    const children =
      byVisit.get(event.visit) ?? new Map(isFresh ? [] : [...kept].filter(([, child]) => child.status === 'succeeded'));
    byVisit.set(event.visit, children);
    if (event.type === 'child.started')
      children.set(event.child, { scope: event.child, index: event.index, workflow: event.workflow });
    const ended = event.type === 'child.ended' && children.get(event.child);
    if (ended) children.set(event.child, { ...ended, status: event.status });
    // A flow that has left a step starts afresh when it comes back.
    kept = event.type === 'node.ended' && event.next ? new Map() : children;
  }
  return new Map([...byVisit].map(([visit, children]) => [visit, [...children.values()]]));
}

/** Gives each child its item: that part of its inputs and arguments in which it differs from its siblings. */
export function withItems(show: Display, journal: Journal, children: ChildSummary[]): ChildSummary[] {
  const given = children.map(({ scope }): Record<string, Value> => {
    const started = journal.event(journal.scope(scope)?.startSeq ?? 0);
    return started?.type === 'run.started' ? { ...started.inputs, '': started.arguments } : {};
  });
  const names = [...new Set(given.flatMap(Object.keys))];
  const differs = (name: string): boolean => new Set(given.map((values) => JSON.stringify(values[name]))).size > 1;
  const telling = children.length > 1 ? names.filter(differs) : names;
  return children.map((child, place) => {
    const texts = telling.flatMap((name) => given[place]?.[name] ?? []).map((value) => show.excerpt(value));
    return { ...child, item: startOf(texts.filter(Boolean).join(', '), ITEM_LENGTH) || undefined };
  });
}
