// From the spans of a journal to the checkpoints that bound them.
import { type Checkpoint, readCheckpoint } from '../checkpoints/checkpoint.ts';
import type { Repository } from '../checkpoints/repository.ts';
import type { Stretch } from '../checkpoints/revert.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Mark, Span } from './history.ts';

export function idOf({ id, missing }: Mark): string {
  if (id === undefined) throw new Refusal('conflict', `A checkpoint that this needs could not be taken: ${missing}`);
  return id;
}

/** Joins spans that overlap or that follow one another with no change between them. They must be of one workspace. */
export function joined(spans: Span[]): [before: Mark, after: Mark][] {
  const bounds: [Mark, Mark][] = [];
  for (const { before, after = before } of spans) {
    const last = bounds.at(-1);
    if (!last || (before.seq > last[1].seq && before.id !== last[1].id)) bounds.push([before, after]);
    else if (after.seq > last[1].seq) last[1] = after;
  }
  return bounds;
}

export async function readStretch(repository: Repository, from: string, to: string): Promise<Stretch> {
  const [before, after]: [Checkpoint, Checkpoint] = await Promise.all([
    readCheckpoint(repository, from),
    readCheckpoint(repository, to),
  ]);
  return { before, after };
}

/** Leaves out those in which nothing changed. */
export async function stretchesOf(repository: Repository, spans: Span[]): Promise<Stretch[]> {
  const stretches: Stretch[] = [];
  for (const [before, after] of joined(spans)) {
    if (idOf(before) !== idOf(after)) stretches.push(await readStretch(repository, idOf(before), idOf(after)));
  }
  return stretches;
}

const sawChange = ({ before, after }: Span): boolean => before.id !== after?.id;
const endOf = ({ after }: Span): number => after?.seq ?? Number.POSITIVE_INFINITY;

/** Those of the spans that saw a change while another in the same tree did. */
export function overlapsAmong(spans: Span[]): Span[] {
  const found = new Set<Span>();
  /** For each tree, the span that ends last of those that have begun. */
  const latest = new Map<string | undefined, Span>();
  for (const span of spans.filter(sawChange).sort((a, b) => a.before.seq - b.before.seq)) {
    const other = latest.get(span.workspace);
    if (other && span.before.seq < endOf(other)) found.add(other).add(span);
    if (!other || endOf(span) > endOf(other)) latest.set(span.workspace, span);
  }
  return spans.filter((span) => found.has(span));
}

/** The other spans that were at work in the same tree at the same time as one of these that saw a change. */
export function overlapping(spans: Span[], all: Span[]): Span[] {
  const own = new Set(spans);
  const changed = spans.filter(sawChange);
  const meet = (a: Span, b: Span): boolean =>
    a.workspace === b.workspace && a.before.seq < endOf(b) && b.before.seq < endOf(a);
  return all.filter((other) => !own.has(other) && sawChange(other) && changed.some((span) => meet(span, other)));
}
