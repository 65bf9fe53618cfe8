// What changed from one run to another.

import { existsSync } from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import { addressOf } from '../engine/scope.ts';
import { fieldOf, isObject } from '../expression/evaluate.ts';
import type { Json, NodeRecord, NodeStatus, RunRecord } from '../record/record.ts';
import { digestOfFile } from '../store/values.ts';
import type { Definition } from '../workflow/source.ts';
import { patchOf } from './patch.ts';
import { RunReader, type RunSource, totalOf } from './reader.ts';
import type { NodeDiff, Pair, RunDiff } from './types.ts';
import { textOf } from './words.ts';

interface Side {
  status: NodeStatus | null;
  visits: NodeRecord[];
  /** Those whose texts are compared: all of a step's, and the last of a graph's node, which replaces the others. */
  standing: NodeRecord[];
}

const ABSENT: Side = { status: null, visits: [], standing: [] };

function outputOf({ output, outputFile }: Pick<RunRecord, 'output' | 'outputFile'>): string {
  if (!outputFile) return textOf(output);
  return `[Over 1 MiB, ${existsSync(outputFile) ? `with the SHA-256 ${digestOfFile(outputFile)}` : `in ${outputFile}`}]`;
}

/** A shell step's output holds its duration and a temporary path, which differ in every run. */
function steadyOutputOf(visit: NodeRecord): string {
  if (visit.kind !== 'shell' || !isObject(visit.output)) return outputOf(visit);
  const { stdout = '', stderr = '', exitCode = null } = visit.output;
  const parts = [
    textOf(stdout).trimEnd(),
    stderr && `[stderr]\n${textOf(stderr).trimEnd()}`,
    `[exit code ${exitCode}]`,
  ];
  return parts.filter(Boolean).join('\n');
}

async function sidesOf(reader: RunReader): Promise<Map<string, Side>> {
  const sides = new Map<string, Side>();
  for (const level of await reader.below()) {
    const visits = await reader.visits(level);
    for (const id of level.outline.keys()) {
      const address = addressOf(level.record.scope, id);
      const [earlier = ABSENT, own = [], latest] = [sides.get(address), visits.get(id), level.latest.get(id)];
      const standing = level.record.shape === 'flow' ? own : own.filter(({ visit }) => visit === latest?.visit);
      sides.set(address, {
        status: latest?.status ?? 'pending',
        visits: [...earlier.visits, ...own],
        standing: [...earlier.standing, ...standing],
      });
    }
  }
  return sides;
}

function both<From, To>({ a, b }: Pair<From>, read: (side: From) => To): Pair<To> {
  return { a: read(a), b: read(b) };
}

/** A run's id is in its folders' paths, and so in many texts that are otherwise the same. */
function patchBetween(ids: Pair<string>, texts: Pair<string>): string | null {
  return patchOf(texts.a.replaceAll(ids.a, '<run>'), texts.b.replaceAll(ids.b, '<run>'));
}

function diffOfNode(node: string, sides: Pair<Side>, ids: Pair<string>): NodeDiff {
  const patch = (read: (visit: NodeRecord) => string | null): string | null => {
    const numbered = (visit: NodeRecord, index: number): string[] => {
      const text = read(visit);
      return text ? [index === 0 ? text : `[visit ${index + 1}]\n${text}`] : [];
    };
    return patchBetween(
      ids,
      both(sides, ({ standing }) => standing.flatMap(numbered).join('\n')),
    );
  };
  const agentOf = ({ provider, model }: NodeRecord): string => [provider, model].filter(Boolean).join(' ');
  const totals = both(sides, ({ visits }) => totalOf(visits));
  const pairs = {
    status: both(sides, ({ status }) => status),
    visits: both(sides, ({ visits }) => visits.length),
    model: both(sides, ({ visits }) => [...new Set(visits.map(agentOf))].filter(Boolean).join(', ') || null),
  };
  const patches = {
    prompt: patch(({ prompt }) => prompt),
    output: patch(steadyOutputOf),
    error: patch(({ error }) => error),
  };
  return {
    node,
    changed: [
      ...(['status', 'visits', 'model'] as const).filter((fact) => pairs[fact].a !== pairs[fact].b),
      ...(['prompt', 'output', 'error'] as const).filter((text) => patches[text] !== null),
    ],
    ...pairs,
    ms: both(totals, ({ ms }) => ms),
    costUsd: both(totals, ({ usage }) => usage.costUsd),
    ...patches,
  };
}

function diffOfDefinitions(definitions: Pair<Definition>): RunDiff['definition'] {
  const files = both(definitions, ({ root, named }) => new Map([['', root], ...Object.entries(named)]));
  return [...new Set([...files.b.keys(), ...files.a.keys()])].flatMap((name) => {
    const { a, b } = both(files, (sources) => sources.get(name));
    const patch = patchOf(a?.text.replaceAll('\r\n', '\n') ?? '', b?.text.replaceAll('\r\n', '\n') ?? '');
    return patch === null ? [] : [{ file: (b ?? a)?.file ?? name, patch }];
  });
}

export async function diff(runs: RunSource, first: string, second: string): Promise<RunDiff> {
  const readers = { a: await RunReader.open(runs, first), b: await RunReader.open(runs, second) };
  const records = both(readers, ({ root }) => root.record);
  const ids = both(records, ({ id }) => id);
  const sides = { a: await sidesOf(readers.a), b: await sidesOf(readers.b) };
  const inputs = Object.keys({ ...records.a.inputs, ...records.b.inputs })
    .map((name) => ({ name, ...both(records, (record): Json => fieldOf(record.inputs, name) ?? null) }))
    .filter(({ a, b }) => !isDeepStrictEqual(a, b));
  const sideOf = (node: string): Pair<Side> => both(sides, (all) => all.get(node) ?? ABSENT);
  return {
    run: ids,
    workflow: both(records, ({ workflow }) => workflow),
    status: both(records, ({ status }) => status),
    definitionHash: both(records, ({ definitionHash }) => definitionHash),
    wallMs: both(records, ({ wallMs }) => wallMs),
    usage: both(records, ({ usage }) => usage),
    definition: diffOfDefinitions({ a: await runs.definition(ids.a), b: await runs.definition(ids.b) }),
    inputs,
    arguments: records.a.arguments === records.b.arguments ? null : both(records, (record) => record.arguments),
    output: patchBetween(ids, both(records, outputOf)),
    nodes: [...new Set([...sides.b.keys(), ...sides.a.keys()])].map((node) => diffOfNode(node, sideOf(node), ids)),
  };
}
