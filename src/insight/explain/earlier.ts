// A graph's record has each node's latest visit. An earlier visit is explained from the run as it stood then.
import { Refusal } from '../../errors/refusal.ts';
import type { NodeRecord } from '../../record/record.ts';
import { type Level, levelOf, type RunReader } from '../reader.ts';
import type { Subject } from './subject.ts';

/** For each visit of a node that has ended, the event that ended it. */
async function endingsOf(reader: RunReader, { record }: Level, id: string): Promise<Map<number, number>> {
  const endings = new Map<number, number>();
  for await (const event of reader.events(record.scope, id))
    if (event.type === 'node.ended') endings.set(event.visit, event.seq);
  return endings;
}

async function levelAtEndOf(reader: RunReader, level: Level, asked: NodeRecord): Promise<Level> {
  const end = (await endingsOf(reader, level, asked.id)).get(asked.visit) ?? Number.POSITIVE_INFINITY;
  async function visitThen(node: NodeRecord): Promise<NodeRecord> {
    if (node.id === asked.id) return asked;
    if (node.visit === 1) return node;
    const endings = await endingsOf(reader, level, node.id);
    const visits = await reader.visitsOf(level, node.id);
    return visits.findLast(({ visit }) => (endings.get(visit) ?? end) < end) ?? visits[0] ?? node;
  }
  return levelOf({ ...level.record, nodes: await Promise.all(level.record.nodes.map(visitThen)) });
}

/** The same question, about one visit of its node. */
export async function atVisit(reader: RunReader, subject: Subject, visit: number | undefined): Promise<Subject> {
  if (visit === undefined || subject.kind !== 'node' || subject.node.visit === visit) return subject;
  const { level } = subject;
  const node = (await reader.visitsOf(level, subject.node.id)).find((made) => made.visit === visit);
  if (!node) throw new Refusal('not-found', `"${subject.node.name}" has no visit ${visit}.`);
  return { kind: 'node', node, level: level.record.shape === 'flow' ? level : await levelAtEndOf(reader, level, node) };
}
