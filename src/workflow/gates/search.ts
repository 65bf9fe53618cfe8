// Looks for a way in which a vertex's ancestors can end, such that the vertex reads what is wanted.
import { above, type Edge, passedAlong, type Vertex } from './outcome-graph.ts';
import { OUTCOMES, SKIPPED, SUCCEEDED } from './outcomes.ts';

/** The question is NP-hard, so the searches of one workflow share an allowance of work. */
export interface Budget {
  left: number;
}

/** One step of an example: the vertex read this, and ended so. */
export interface Assumption {
  vertex: Vertex;
  read: number;
  outcome: number;
}

interface Frame extends Assumption {
  untried: number[];
  /** What each reader had read before this vertex's outcome arrived. */
  undo: [Vertex, number | undefined][];
}

/**
 * Tries each outcome of each ancestor in turn, sources first, and backtracks. What can still happen depends only on
 * what the undecided vertices have read so far. A dead end is remembered under that, so it is not explored twice,
 * and a join of a hundred nodes costs little more than a join of two.
 */
export function search(
  goal: Vertex,
  wanted: (read: number) => boolean,
  budget: Budget,
): Assumption[] | 'never' | 'unknown' {
  if (!goal.reads.some(wanted)) return 'never';
  if (budget.left <= 0) return 'unknown';
  const vertices = above(goal);
  const rank = new Map(vertices.map((vertex, index) => [vertex, index]));
  const readers = new Map<Vertex, [Vertex, Edge][]>(vertices.map((vertex) => [vertex, []]));
  for (const vertex of vertices) {
    for (const edge of vertex.edges) readers.get(edge.from)?.push([vertex, edge]);
    budget.left -= 1 + vertex.edges.length;
  }

  const pending = new Map<Vertex, number>();
  const deadEnds = new Map<Vertex, Set<string>>();
  const frames: Frame[] = [];

  function situation(): string {
    budget.left -= pending.size;
    return [...pending]
      .map(([vertex, read]) => `${rank.get(vertex)}:${read}`)
      .sort()
      .join();
  }

  function choose(frame: Frame, outcome: number): void {
    frame.outcome = outcome;
    frame.undo = [[frame.vertex, pending.get(frame.vertex)]];
    pending.delete(frame.vertex);
    for (const [reader, edge] of readers.get(frame.vertex) ?? []) {
      const before = pending.get(reader);
      frame.undo.push([reader, before]);
      pending.set(reader, (before ?? 0) | passedAlong(edge, outcome));
    }
    budget.left -= frame.undo.length;
  }

  function retract(frame: Frame): void {
    for (const [vertex, before] of frame.undo.splice(0).reverse()) {
      if (before === undefined) pending.delete(vertex);
      else pending.set(vertex, before);
    }
  }

  while (budget.left > 0) {
    const vertex = vertices[frames.length] ?? goal;
    const read = pending.get(vertex) ?? 0;
    if (vertex === goal) {
      if (wanted(read)) return frames;
    } else if (!deadEnds.get(vertex)?.has(situation())) {
      const open = vertex.outcomes(read);
      const order = vertex.role === 'rework' ? [SKIPPED, SUCCEEDED] : OUTCOMES;
      frames.push({ vertex, read, outcome: 0, untried: order.filter((outcome) => outcome & open), undo: [] });
    }
    for (;;) {
      const frame = frames.at(-1);
      if (!frame) return 'never';
      retract(frame);
      const outcome = frame.untried.shift();
      if (outcome !== undefined) {
        choose(frame, outcome);
        break;
      }
      deadEnds.set(frame.vertex, (deadEnds.get(frame.vertex) ?? new Set<string>()).add(situation()));
      frames.pop();
    }
  }
  return 'unknown';
}
