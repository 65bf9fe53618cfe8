// Why a flow came to a step, or never did.
import type { NodeRecord } from '../../record/record.ts';
import type { Level } from '../reader.ts';
import { listed, plural, sentence } from '../words.ts';
import { type Account, nameOf, type Subject, startOf, subjectFor } from './subject.ts';

/** Of these visits, those that had more than one way on: the latest for each way that was taken. */
export function choicesIn({ outline }: Level, visits: NodeRecord[]): NodeRecord[] {
  const forks = visits.filter(({ id, next }) => next && (outline.get(id)?.next?.length ?? 0) > 1);
  const latest = new Set(new Map(forks.map((visit) => [`${visit.id}\n${visit.next?.to}`, visit])).values());
  return forks.filter((visit) => latest.has(visit));
}

export function wayOn(level: Level, { next }: NodeRecord): string {
  return next ? `${next.label ? `took ${next.label}` : 'went on'} to ${nameOf(level, next.to)}` : 'went no further';
}

export function verdictOf({ review }: NodeRecord): string[] {
  if (!review) return [];
  if (review.forcedApproval)
    return [`It still asked for changes after ${plural(review.iterations, 'round')}, so approval was forced.`];
  return [`Its verdict in round ${review.iterations} was ${review.verdict}.`];
}

/** A decision reads what came before it, so a step that failed just before is part of the reason. */
function failureBefore(level: Level, visit: NodeRecord): Subject[] {
  const before = level.record.nodes[level.record.nodes.indexOf(visit) - 1];
  return before?.status === 'failed' && before.next?.to === visit.id ? [{ kind: 'node', level, node: before }] : [];
}

export function accountOfChoice(level: Level, visit: NodeRecord): Account {
  const when = visit.visit > 1 ? `, on visit ${visit.visit},` : '';
  const failure = visit.error ? [`It had failed: ${sentence(visit.error)}`] : [];
  return {
    text: [`${nameOf(level, visit.id)}${when} ${wayOn(level, visit)}.`, ...failure, ...verdictOf(visit)].join(' '),
    detail: startOf(visit.summary ?? visit.output),
    because: failureBefore(level, visit),
  };
}

/** How the flow came to this visit, and the last fork on the way. */
export function arrivalAt(level: Level, visit: NodeRecord): { said: string[]; because: Subject[] } {
  const earlier = level.record.nodes.slice(0, level.record.nodes.indexOf(visit));
  const before = earlier.at(-1);
  if (!before) return { said: [], because: [] };
  if (before.next?.to !== visit.id) return { said: ['The run was resumed here.'], because: [] };
  const fork = choicesIn(level, earlier).at(-1);
  const kind = fork?.status === 'failed' ? 'node' : 'choice';
  return { said: [`It came after ${nameOf(level, before.id)}.`], because: fork ? [{ kind, level, node: fork }] : [] };
}

export function accountOfUnvisited(level: Level, id: string): Account {
  const { record, latest } = level;
  const sources = new Map<string, string[]>();
  for (const step of record.outline)
    for (const { to } of step.next ?? []) if (!sources.get(to)?.push(step.id)) sources.set(to, [step.id]);
  const unvisited = new Set([id]);
  const nearest = new Set<string>();
  for (const step of unvisited)
    for (const from of sources.get(step) ?? []) (latest.has(from) ? nearest : unvisited).add(from);

  const ways = [...nearest].flatMap((from) =>
    (level.outline.get(from)?.next ?? [])
      .filter(({ to }) => unvisited.has(to))
      .map(({ label }) => `${label ? `the ${label} branch of ` : ''}${nameOf(level, from)}`),
  );
  const because = [...nearest].map((from): Subject => {
    const node = latest.get(from);
    if (node?.status !== 'succeeded' || !node.next) return subjectFor(level, from);
    return unvisited.has(node.next.to) ? { kind: 'run', level } : { kind: 'choice', level, node };
  });
  const how = record.endedAt === null ? 'has not been reached yet' : 'was never reached';
  const way = ways.length > 0 ? ` The way to it is through ${listed(ways)}.` : '';
  return { text: `${nameOf(level, id)} ${how}.${way}`, because };
}
