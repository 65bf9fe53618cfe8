import type { RunReader } from '../reader.ts';
import type { NodeRecall } from '../types.ts';
import type { Subject } from './subject.ts';

const MOST_NODES = 20;

/** What the node that was asked about recalled, or the first nodes of the run that did. */
export async function recallsOf(reader: RunReader, subject: Subject): Promise<NodeRecall[]> {
  if (subject.kind === 'unvisited') return [];
  const levels = subject.kind === 'run' ? await reader.below(subject.level) : [subject.level];
  return levels
    .flatMap(({ record: { scope }, latest }) =>
      (subject.kind === 'run' ? [...latest.values()] : [subject.node]).flatMap(({ id: node, visit, recalled }) =>
        recalled ? { scope, node, visit, ...recalled } : [],
      ),
    )
    .slice(0, MOST_NODES);
}
