import type { Pair, RunDiff } from '../../app/api.ts';
import { writeJson } from '../../expression/json.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { colouredPatch } from '../show/changes.ts';
import { columns } from '../show/columns.ts';
import { patchLines } from '../show/patch.ts';
import { cost, count, duration, oneLine, paint, shortPath } from '../show/text.ts';

/** Beside the nodes that changed, this many of those whose time moved most are listed. */
const MOVERS = 10;

function change<Value>({ a, b }: Pair<Value | null>, show: (value: Value) => string = String): string {
  const [before, after] = [a, b].map((value) => (value === null ? 'none' : oneLine(show(value), 100)));
  return a === null && b === null ? '' : a === b ? `${before}` : `${before} → ${after}`;
}

function section(title: string, lines: string[]): string[] {
  return lines.length > 0 ? ['', paint('bold', title), ...lines] : [];
}

function diffLines(diff: RunDiff): string[] {
  const { usage, nodes } = diff;
  const facts = [
    ['run', change(diff.run)],
    ['workflow', change(diff.workflow)],
    ['definition', change(diff.definitionHash, (hash) => hash.slice(0, 8))],
    ['status', change(diff.status)],
    ['wall clock', change(diff.wallMs, duration)],
    ['cost', change({ a: usage.a.costUsd, b: usage.b.costUsd }, cost)],
    ['tokens in', change({ a: usage.a.inputTokens, b: usage.b.inputTokens }, count)],
    ['tokens out', change({ a: usage.a.outputTokens, b: usage.b.outputTokens }, count)],
  ];
  const inputs = [...diff.inputs, ...(diff.arguments ? [{ name: '(arguments)', ...diff.arguments }] : [])];
  const moved = ({ ms }: RunDiff['nodes'][number]): number => Math.abs(ms.b - ms.a);
  const movers = new Set(nodes.toSorted((a, b) => moved(b) - moved(a)).slice(0, MOVERS));
  const shown = nodes.filter(
    (node) => node.changed.length > 0 || node.costUsd.a !== node.costUsd.b || movers.has(node),
  );
  const rows = shown.map((node) => [
    `  ${oneLine(node.node)}`,
    change(node.status),
    change(node.ms, duration),
    change(node.costUsd, cost),
    change(node.model),
    node.visits.a !== node.visits.b && node.visits.a + node.visits.b > 1 ? `${change(node.visits)} visits` : '',
  ]);
  const rest = nodes.length - shown.length;
  const isSame =
    inputs.length === 0 && diff.definition.length === 0 && nodes.every((node) => node.changed.length === 0);
  return [
    ...columns(facts.flatMap(([name = '', value]) => (value ? [[paint('dim', name), value]] : []))),
    ...diff.definition.flatMap(({ file, patch }) => section(`Definition: ${shortPath(file)}`, patchLines(patch, '  '))),
    ...section('Inputs', columns(inputs.map((input) => [`  ${oneLine(input.name)}`, change(input, writeJson)]))),
    ...section('Nodes', [
      ...columns(rows),
      ...(rest > 0 ? [paint('dim', `  and ${count(rest)} more that did the same`)] : []),
    ]),
    ...nodes.flatMap((node) =>
      (['prompt', 'output', 'error'] as const).flatMap((part) => {
        const patch = node[part];
        return patch === null ? [] : section(`${oneLine(node.node)}: ${part}`, patchLines(patch, '  '));
      }),
    ),
    ...section("The run's output", diff.output === null ? [] : patchLines(diff.output, '  ')),
    ...section('Files', diff.files?.patch ? colouredPatch(diff.files.patch).map((line) => `  ${line}`) : []),
    ...(isSame ? ['', 'The definition, inputs, prompts, outputs and models are the same.'] : []),
  ];
}

export const command: AnyCommand = defineCommand({
  operands: ['RUN', 'OTHER_RUN'],
  flags: CLUSTER_FLAGS,
  async run([first, second], _flags, call): Promise<number> {
    const diff = await (await call.open()).runs.diff(first, second);
    return call.json ? printJson(diff) : print(diffLines(diff));
  },
});
