// The part of the screen that is drawn again and again: what runs now, what is still to come, and the totals.
import stringWidth from 'string-width';
import { fit, pad } from '../show/columns.ts';
import { clean, cost, count, duration, mark, oneLine, paint } from '../show/text.ts';
import type { LiveNode, LiveState } from './state.ts';

const SPINNER = '⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏';
const QUOTE = '  │ ';
const MOST = { tail: 6, active: 16, pending: 5, nameWidth: 28, namesMeasured: 200 };

export const FRAME_MS = 80;

export interface Room {
  columns: number;
  rows: number;
}

function first<Item>(items: Iterable<Item>, most: number): Item[] {
  const taken: Item[] = [];
  for (const item of items) if (taken.length >= most || !taken.push(item)) break;
  return taken;
}

/** Names are padded to `usual`. A longer one may take up to `most`, which leaves room for the time. */
export interface NameWidth {
  usual: number;
  most: number;
}

export function nameWidth(names: Iterable<string>, columns: number): NameWidth {
  const widths = first(names, MOST.namesMeasured).map((name) => stringWidth(oneLine(name)));
  const most = Math.max(4, columns - 12);
  return { usual: Math.min(Math.max(8, ...widths), MOST.nameWidth, most), most };
}

/** An agent's paragraph is one long line, which would seem to stand still if it were cut at the window's edge. */
function wrapped(line: string, columns: number): string[] {
  const start = line.slice(0, columns);
  const length = Math.max(1, Math.floor((columns * start.length) / Math.max(1, stringWidth(start))));
  return (line.match(new RegExp(`.{1,${length}}(?: |$)|.{1,${length}}`, 'gu')) ?? []).map((part) => part.trimEnd());
}

/** The lines of a node's output as a terminal would have left them: a progress bar shows its last state. */
export function tailLines({ tail, prose }: LiveNode, columns: number): string[] {
  const lines = tail
    .split('\n')
    .map((line) =>
      clean(line.replace(/\r+$/, '').split('\r').at(-1) ?? '')
        .replaceAll('\t', '    ')
        .trimEnd(),
    )
    .filter(Boolean);
  return prose ? lines.flatMap((line) => wrapped(line, columns - QUOTE.length)) : lines;
}

export function quoted(line: string): string {
  return paint('dim', QUOTE + line);
}

export function nodeLine(sign: string, name: string, width: NameWidth, time: string, notes: unknown[]): string {
  const about = oneLine(notes.filter(Boolean).join(' · '));
  return `${sign} ${pad(fit(oneLine(name), width.most), width.usual)} ${paint('dim', `${time.padStart(7)}  ${about}`.trimEnd())}`;
}

function activeLine(state: LiveState, node: LiveNode, width: NameWidth, now: number): string {
  const time = duration(Math.floor((now - node.startedAt) / 100) * 100);
  if (state.gates.has(node.name)) return nodeLine(mark('paused'), node.name, width, time, ['waits for an answer']);
  if (node.asleep) return nodeLine(mark('paused'), node.name, width, time, [node.asleep]);
  const { started, ended } = node.children;
  return nodeLine(paint('cyan', SPINNER.charAt((now / FRAME_MS) % SPINNER.length)), node.name, width, time, [
    node.iterations > 0 && `iteration ${node.iterations + 1}`,
    started > 1 && `${count(ended)} of ${count(started)} children done`,
    node.model,
    node.activity,
  ]);
}

function footer(state: LiveState, now: number): string {
  const { statuses, pending, active, gates, failures, costUsd } = state;
  const underway = [...active.keys()].filter((name) => statuses.has(name)).length;
  const running = active.size - gates.size;
  return [
    paint('bold', oneLine(state.workflow)),
    state.stopping && paint('yellow', 'stopping'),
    state.shape === 'flow'
      ? `step ${count(state.steps + 1)}`
      : `${count(statuses.size - pending.size - underway)} of ${count(statuses.size)} done`,
    running > 1 && `${count(running)} running`,
    failures > 0 && paint('red', `${count(failures)} failed`),
    duration(Math.floor((now - state.since) / 100) * 100),
    costUsd !== null && cost(costUsd),
    !state.stopping && paint('dim', 'Ctrl-C cancels'),
  ]
    .filter(Boolean)
    .join(paint('dim', ' · '));
}

/** At most `room.rows` lines, none wider than `room.columns`. Running nodes come first, then their output. */
export function frame(state: LiveState, room: Room, now: number): string[] {
  let free = room.rows - 2;
  const fits = Math.min(free, MOST.active);
  const nodes = first(state.active.values(), state.active.size > fits ? fits - 1 : fits);
  const hidden = state.active.size - nodes.length;
  free -= nodes.length + Math.sign(hidden);

  const tails = nodes.map((node) => (state.gates.has(node.name) ? [] : tailLines(node, room.columns)));
  const speaking = tails.filter((lines) => lines.length > 0).length;
  const share = Math.max(0, Math.min(MOST.tail, Math.floor((free - 1) / Math.max(1, speaking))));
  const width = nameWidth(
    [...nodes.map(({ name }) => name), ...first(state.statuses.keys(), MOST.namesMeasured)],
    room.columns,
  );
  const lines = nodes.flatMap((node, index) => [
    activeLine(state, node, width, now),
    ...(share > 0 ? (tails[index] ?? []).slice(-share).map(quoted) : []),
  ]);
  if (hidden > 0) lines.push(paint('dim', `  and ${count(hidden)} more running`));

  const spare = Math.min(MOST.pending, room.rows - 2 - lines.length);
  if (spare > 0 && !state.stopping) {
    const next = first(state.pending, state.pending.size > spare ? spare - 1 : spare);
    lines.push(...next.map((id) => `${mark('pending')} ${paint('dim', oneLine(id))}`));
    if (state.pending.size > next.length)
      lines.push(paint('dim', `  ${count(state.pending.size - next.length)} more to come`));
  }
  return [...lines, '', footer(state, now)].slice(-Math.max(1, room.rows)).map((line) => fit(line, room.columns));
}
