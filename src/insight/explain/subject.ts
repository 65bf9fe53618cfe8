// What an explanation can be about, and what is said of each.

import { addressOf } from '../../engine/scope.ts';
import { Refusal } from '../../errors/refusal.ts';
import type { NodeRecord } from '../../record/record.ts';
import type { Level, RunReader } from '../reader.ts';
import type { Cause } from '../types.ts';
import { listed, textOf } from '../words.ts';

/** `value` asks only what a node gave, and `choice` only which way a step went. */
export type Subject =
  | { kind: 'run'; level: Level }
  | { kind: 'node' | 'value' | 'choice'; level: Level; node: NodeRecord }
  | { kind: 'unvisited'; level: Level; id: string };

export interface Account extends Pick<Cause, 'compared' | 'detail'> {
  /** A function where telling it takes reading the journal, which is done only for the causes that are shown. */
  text: string | (() => Promise<string>);
  because: Subject[];
}

const DETAIL = { characters: 600, lines: 8 };

export function nameOf({ record, outline }: Level, id: string): string {
  return `"${addressOf(record.scope, outline.get(id)?.name ?? id)}"`;
}

export function startOf(value: NodeRecord['output']): string | undefined {
  const text = textOf(value).trim();
  const kept = text.slice(0, DETAIL.characters).split('\n').slice(0, DETAIL.lines).join('\n');
  return kept.length < text.length ? `${kept}…` : kept || undefined;
}

export function endOf(value: NodeRecord['output']): string | undefined {
  const text = textOf(value).trim();
  const kept = text.slice(-DETAIL.characters).split('\n').slice(-DETAIL.lines).join('\n');
  return kept.length < text.length ? `…${kept}` : kept || undefined;
}

export function subjectFor(level: Level, id: string): Subject {
  const node = level.latest.get(id);
  return node ? { kind: 'node', level, node } : { kind: 'unvisited', level, id };
}

/** Finds a node by its id or name: alone, or after its child's scope (`each[2]@1/send`) or address (`each[2]/send`). */
export async function findSubject(reader: RunReader, top: Level, written: string): Promise<Subject> {
  const idIn = ({ outline }: Level, name: string): string | undefined =>
    outline.has(name) ? name : [...outline.values()].find((node) => node.name === name)?.id;
  const own = idIn(top, written);
  if (own !== undefined) return subjectFor(top, own);

  const cut = written.lastIndexOf('/') + 1;
  const [path, name] = [written.slice(0, cut), written.slice(cut)];
  const levels = path.includes('@') ? [await reader.level(path)] : await reader.below(top);
  const inPath = levels.filter(({ record }) => [record.scope, addressOf(record.scope, ''), ''].includes(path));
  const found = new Map<string, Subject>();
  for (const level of inPath) {
    const id = idIn(level, name);
    if (id !== undefined) found.set(addressOf(level.record.scope, id), subjectFor(level, id));
    else if (name === '' && path !== '') found.set(path, { kind: 'run', level });
  }
  const [only] = found.values();
  if (only && found.size === 1) return only;
  if (only) throw new Refusal('usage', `Several children have "${written}". Name one of ${listed([...found.keys()])}.`);
  const known = levels.flatMap(({ record }) => record.outline.map(({ id }) => addressOf(record.scope, id)));
  throw new Refusal('not-found', `The run ${reader.id} has no node "${written}". It has ${listed(known, 30)}.`);
}
