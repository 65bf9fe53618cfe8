import { writeJson } from '../../expression/json.ts';
import { visible } from '../../insight/visible.ts';
import { type Briefing, briefingLines, rejectionEffect } from '../../record/briefing.ts';
import type { NodeStatus, Question, RunRecord, Sleeping, WaitingGate } from '../../record/record.ts';
import { sleepWords } from '../../record/sleeping.ts';
import type { FileLines } from './files.ts';
import { commandLine, cost, count, duration, indented, mark, oneLine, paint, shortPath, statusWord } from './text.ts';

const OUTPUT_SHOWN = { lines: 200, characters: 20_000 };
const PATH_ENDS = 3;
const GATES_SHOWN = 10;
const STATUS_ORDER: NodeStatus[] = ['succeeded', 'failed', 'cancelled', 'skipped', 'running', 'paused', 'pending'];

function criticalPath({ criticalPath: path, criticalPathMs }: RunRecord): string {
  const hidden = path.length - 2 * PATH_ENDS;
  const ids = hidden > 2 ? [...path.slice(0, PATH_ENDS), `(${count(hidden)} more)`, ...path.slice(-PATH_ENDS)] : path;
  return `${duration(criticalPathMs)}  ${paint('dim', oneLine(ids.join(' → ')))}`;
}

function spending({ usage, nodes }: RunRecord): string {
  const { costUsd, inputTokens, outputTokens } = usage;
  const tokens =
    inputTokens || outputTokens ? `${count(inputTokens ?? 0)} tokens in, ${count(outputTokens ?? 0)} out` : '';
  const called = tokens || nodes.some(({ provider }) => provider && provider !== 'scripted');
  // Who took the turns of a child is not in this record.
  const nothing = nodes.some(({ children }) => children?.length) ? 'none reported' : 'none';
  const money = costUsd !== null ? cost(costUsd) : called ? 'not reported' : nothing;
  return `${money}  ${paint('dim', tokens)}`;
}

function tally({ nodes }: RunRecord): string {
  return STATUS_ORDER.map((status) => [nodes.filter((node) => node.status === status).length, status] as const)
    .flatMap(([amount, status]) => (amount > 0 ? [`${count(amount)} ${status}`] : []))
    .join(', ');
}

function output(record: RunRecord): string[] {
  if (record.outputFile) return [`The output is too large to show. It is in ${shortPath(record.outputFile)}`, ''];
  if (record.status !== 'succeeded' || record.output === null || record.output === '') return [];
  const text = typeof record.output === 'string' ? record.output : writeJson(record.output, 2);
  const lines = indented(text.slice(0, OUTPUT_SHOWN.characters), '');
  if (lines.length <= OUTPUT_SHOWN.lines && text.length <= OUTPUT_SHOWN.characters) return [...lines, ''];
  const rest = `… the whole output is in: ${commandLine('status', record.id, '--json')}`;
  return [...lines.slice(0, OUTPUT_SHOWN.lines), rest, ''];
}

function operand(id: string): string[] {
  return id.startsWith('-') ? ['--', id] : [id];
}

/** A gate's message, and what each answer to it will do. */
export function gateDetails(gate: Partial<Briefing & Question> & { message: string }): string[] {
  if (gate.options) {
    const lines = gate.options.map(({ id, label }, index) => {
      const notes = [label !== id && label, id === gate.default && '(taken if nobody answers)'].filter(Boolean);
      return `  ${index + 1}. ${paint('cyan', oneLine(visible(id)))}  ${oneLine(visible(notes.join(' ')), 2000)}`.trimEnd();
    });
    return [...indented(gate.message, '    '), ...lines];
  }
  const effect = rejectionEffect(gate);
  const lines = [...briefingLines(gate), ...(effect ? [`A rejection ${effect}.`] : [])];
  return [...indented(gate.message, '    '), ...lines.flatMap((line) => indented(visible(line), '  '))];
}

function waysToAnswer(run: string, { node, options, until }: WaitingGate): string[] {
  const [first] = options ?? [];
  const given = first ? ['--choose', first.id] : ['--message', 'TEXT'];
  const commands = options
    ? [commandLine('answer', run, ...given, ...operand(node))]
    : ['approve', 'reject'].map((verb) => commandLine(verb, run, ...operand(node)));
  return [...(until ? [`It times out at ${timeWords(new Date(until))}.`] : []), ...commands].map((line) => `  ${line}`);
}

export function timeWords(at: Date): string {
  const left = at.getTime() - Date.now();
  const time = at.toISOString().replace(/\.\d+Z$/, 'Z');
  return `${time} (${left > 0 ? `in ${duration(left, true)}` : `${duration(-left, true)} ago`})`;
}

function sleepers(run: string, sleeping: Sleeping[], isPaused: boolean): string[] {
  const lines = sleeping
    .slice(0, GATES_SHOWN)
    .flatMap((entry) => [
      `${mark('paused')} ${paint('bold', oneLine(entry.node))} ${oneLine(sleepWords(entry, timeWords))}`,
      ...(entry.event === null ? [] : [`  ${commandLine('signal', run, ...operand(entry.event))}`]),
    ]);
  if (sleeping.length > GATES_SHOWN) lines.push(`  and ${count(sleeping.length - GATES_SHOWN)} more`);
  if (isPaused && sleeping.some(({ until }) => until))
    lines.push(
      '  It goes on by itself while "tramline serve" or a worker runs, or at a "tramline wake" once it is due.',
    );
  return lines.length > 0 ? ['', ...lines] : [];
}

/** The commands that move the run on. */
export function nextSteps(record: RunRecord, files?: FileLines): string[] {
  const { id, status, waiting, drive } = record;
  const gates = waiting
    .slice(0, GATES_SHOWN)
    .flatMap((gate) => [
      '',
      `${mark('paused')} ${paint('bold', oneLine(gate.node))} waits for an answer${gate.viaPerson ? ' from a terminal or the browser' : ''}:`,
      ...gateDetails(gate),
      ...(files?.gates.get(gate.ticket) ?? []),
      ...waysToAnswer(id, gate),
    ]);
  if (waiting.length > GATES_SHOWN)
    gates.push('', `The other ${count(waiting.length - GATES_SHOWN)} are in: ${commandLine('status', id, '--json')}`);
  gates.push(...sleepers(id, record.sleeping, status === 'paused'));
  if (status === 'running' && drive === 'agent')
    return [...gates, '', 'The agent that started this run takes it from here.'];
  if (status !== 'failed' && status !== 'cancelled') return gates;
  return [
    '',
    ...(status === 'failed' ? [`To see why:          ${commandLine('explain', id)}`] : []),
    `To go on from here:  ${commandLine('resume', id)}`,
  ];
}

export function summary(record: RunRecord, files?: FileLines): string[] {
  const { worktree } = record;
  const facts: [string, string | undefined][] = [
    ['run', record.id],
    [record.shape === 'flow' ? 'steps' : 'nodes', tally(record)],
    ['wall clock', duration(record.wallMs)],
    [
      'waiting',
      record.waitedMs >= 1000 ? `${duration(record.waitedMs)}  ${paint('dim', 'of that, paused')}` : undefined,
    ],
    ['critical path', record.criticalPath.length > 0 ? criticalPath(record) : undefined],
    ['cost', spending(record)],
    ['files', files?.count],
    ['worktree', worktree && `${shortPath(worktree.path)}  ${paint('dim', `on ${oneLine(worktree.branch)}`)}`],
  ];
  return [
    ...output(record),
    `${mark(record.status)} ${paint('bold', oneLine(record.workflow))} ${statusWord(record.status)}`,
    ...(record.error ? indented(record.error, '  ') : []),
    ...facts.flatMap(([name, value]) => (value ? [`  ${paint('dim', name.padEnd(14))} ${value}`.trimEnd()] : [])),
    ...nextSteps(record, files),
    ...(files?.commands.length ? ['', ...files.commands] : []),
  ];
}
