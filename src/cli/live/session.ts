// A run on a terminal: the live view, and approvals asked in place.

import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { AnswerOptions, RunHandle, Runs } from '../../app/api.ts';
import { messageOf } from '../../errors/refusal.ts';
import type { FeedEvent } from '../../record/record.ts';
import { linesAtGate } from '../show/files.ts';
import { gateDetails } from '../show/summary.ts';
import { mark, oneLine, paint } from '../show/text.ts';
import { isInteractive } from '../terminal.ts';
import { endsRun, watch } from '../watch.ts';
import { readChoice } from './choice.ts';
import { FRAME_MS, frame } from './frame.ts';
import { history } from './history.ts';
import { type Keyboard, openKeyboard } from './keyboard.ts';
import { pagePatch } from './pager.ts';
import { questionLines, readReply } from './question.ts';
import { openScreen } from './screen.ts';
import { apply, emptyState, type Gate } from './state.ts';

export async function watchLive(runs: Runs, first: RunHandle, wait: boolean): Promise<void> {
  const { id } = first;
  const state = emptyState();
  const screen = openScreen();
  const linesFor = history(id, state);
  const changes = new EventEmitter();
  let changed = once(changes, 'change');
  changes.on('change', () => {
    changed = once(changes, 'change');
  });
  /** The tickets that were answered here or left paused. */
  const dealtWith = new Set<string>();
  const kept: string[] = [];
  let handle = Promise.resolve(first);
  let asked: Gate | undefined;
  let asking = isInteractive();
  /** The terminal is the pager's. */
  let isPaging = false;

  const wouldAsk = ({ ticket }: Pick<Gate, 'ticket'>): boolean => asking && !dealtWith.has(ticket);

  const removeFrame = (): void => screen.draw(kept.splice(0), [''], 0);

  function draw(): void {
    if (isPaging) return;
    const open = state.stopping ? [] : [...state.gates.values()].filter(wouldAsk);
    const [gate] = open;
    // What was typed for another question, or before any, must not answer this one.
    if (gate !== asked) keyboard?.set('');
    if (gate && gate !== asked) {
      kept.push(
        `${mark('paused')} ${paint('bold', oneLine(gate.name))} asks:`,
        ...gateDetails({ ...gate, ...gate.ask }),
      );
      if (!gate.ask) void showChanges(gate);
    }
    asked = gate;

    const { columns, rows } = screen.room();
    const [last, cursor] =
      gate && keyboard ? questionLines(gate, open.length - 1, keyboard.typing, columns) : [[''], 0];
    const lines = [...frame(state, { columns, rows: rows - last.length }, Date.now()), ...last];
    screen.draw(kept.splice(0), lines.slice(-rows), cursor);
  }

  async function showChanges(gate: Gate): Promise<void> {
    const lines = await linesAtGate(runs, id, gate.ticket);
    gate.hasChanges = lines.length > 0;
    if (gate === asked) kept.push(...lines);
  }

  async function page({ ticket }: Gate): Promise<void> {
    isPaging = true;
    keyboard?.close();
    removeFrame();
    await pagePatch(runs, id, ticket).catch((error: unknown) =>
      kept.push(`${paint('yellow', '!')} ${oneLine(messageOf(error))}`),
    );
    keyboard = listen();
    isPaging = false;
    changes.emit('change');
  }

  function onLine(line: string): void {
    const reply = asked?.ask ? readChoice(line, asked.ask) : readReply(line);
    if (!asked || !reply) {
      keyboard?.set(asked ? line : '');
      return;
    }
    if (reply.kind === 'diff') return void page(asked);
    const { ticket, name } = asked;
    dealtWith.add(ticket);
    asked = undefined;
    if (reply.kind !== 'answer') kept.push(`  ${oneLine(name)} was left paused`);
    else handle = handle.then((current) => answer(current, { ticket, ...reply }));
    changes.emit('change');
  }

  async function answer(current: RunHandle, given: AnswerOptions): Promise<RunHandle> {
    try {
      return await runs.answer(id, { ...given, via: 'terminal' });
    } catch (error) {
      kept.push(`${paint('yellow', '!')} ${oneLine(messageOf(error))}`);
      return current;
    }
  }

  function stopAsking(): void {
    asking = false;
    changes.emit('change');
  }

  function take(events: FeedEvent[]): void {
    const { columns } = screen.room();
    for (const event of events) {
      const gates = state.gates.size;
      const node = apply(state, event);
      if (event.seq > first.after) kept.push(...linesFor(event, node, columns));
      if (state.gates.size < gates || endsRun(event)) changes.emit('change');
    }
  }

  /** A pause ends the session only once no question is left to ask. */
  async function finished(): Promise<void> {
    for (;;) {
      const next = changed;
      const current = handle;
      await current;
      await first.settled({ wait });
      const { waiting, sleeping, busy } = await runs.progress(id);
      const hasTimedOut = asking && sleeping.some(({ reason }) => reason === 'timeout');
      if (current !== handle || (hasTimedOut && (await runs.wake(id)).woken.length > 0)) continue;
      if (!isPaging && !busy && !waiting.some(wouldAsk)) return;
      // A question that is showing may time out.
      await (waiting.some(({ until }) => until) ? Promise.race([next, sleep(500)]) : next);
    }
  }

  const listen = (): Keyboard =>
    openKeyboard({ onLine, onKey: () => asked && draw(), onEnd: stopAsking, onSuspend: removeFrame });
  let keyboard = asking ? listen() : undefined;
  const timer = setInterval(draw, FRAME_MS);
  try {
    // From the first event, because what ran before this call is part of the picture.
    await watch(runs, { id, after: 0 }, finished(), take);
  } finally {
    clearInterval(timer);
    keyboard?.close();
    removeFrame();
  }
}
