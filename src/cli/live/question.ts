import stringWidth from 'string-width';
import { fit } from '../show/columns.ts';
import { clean, oneLine, paint } from '../show/text.ts';
import { choiceHint } from './choice.ts';
import type { Gate } from './state.ts';

export type Reply = { kind: 'answer'; approved: boolean; message?: string } | { kind: 'leave' | 'diff' };

/** What a typed line means. Anything else, an empty line too, answers nothing. */
export function readReply(line: string): Reply | undefined {
  const [, word = '', text = ''] = /^\s*([a-z]+)(?:[\s,:.!]+(.*))?$/is.exec(line) ?? [];
  const message = text.trim() || undefined;
  const is = (...words: string[]): boolean => words.includes(word.toLowerCase());
  if (is('y', 'yes', 'approve')) return { kind: 'answer', approved: true, message };
  if (is('n', 'no', 'reject')) return { kind: 'answer', approved: false, message };
  if (is('d', 'diff') && !message) return { kind: 'diff' };
  return is('l', 'later') && !message ? { kind: 'leave' } : undefined;
}

function hint({ onReject, hasChanges }: Gate, line: string, columns: number): string {
  const effect = { cancel: ' and cancel the run', rework: ' for rework', unknown: '' }[onReject ?? 'unknown'];
  const reply = readReply(line);
  if (reply?.kind === 'leave') return 'Enter leaves it paused';
  if (reply?.kind === 'diff') return 'Enter shows the changes';
  if (reply?.kind === 'answer') {
    const verb = reply.approved ? paint('green', 'approves') : paint('red', 'rejects');
    return `Enter ${verb}${reply.message ? ' with this text' : paint('dim', ', or add some text')}`;
  }
  // The line is kept when Enter answers nothing, so that a long comment is not lost.
  if (line.trim()) return paint('yellow', 'Start with y, n or l. Ctrl-U clears the line.');
  const choices: [string, string][] =
    columns < 60
      ? [
          ['y', 'yes'],
          ['n', 'no'],
          ['l', 'later'],
        ]
      : [
          ['y [text]', 'approve'],
          ['n [text]', columns < 90 ? 'reject' : `reject${effect}`],
          ['l', 'later: leave it paused'],
        ];
  if (hasChanges) choices.splice(2, 0, ['d', 'diff']);
  return choices.map(([keys, effect]) => `${paint('cyan', keys)} ${paint('dim', effect)}`).join('   ');
}

export interface Typing {
  line: string;
  cursor: number;
}

/** The question's lines, of which the last is the input, and the cursor's column on it. */
export function questionLines(gate: Gate, others: number, typing: Typing, columns: number): [string[], number] {
  const queue = others > 0 ? paint('dim', ` (${others} more after this)`) : '';
  // The whole message is printed above, where other nodes' lines may since have pushed it out of sight.
  const subject = paint('dim', oneLine(gate.message.slice(0, 2 * columns)));
  let start = Math.max(0, typing.cursor - columns);
  const before = (): string => `› ${start > 0 ? '…' : ''}${clean(typing.line.slice(start, typing.cursor))}`;
  while (start < typing.cursor && stringWidth(before()) >= columns) start++;
  const lines = [
    `${paint('yellow', '?')} ${gate.ask ? 'Answer' : 'Approve'} ${paint('bold', oneLine(gate.name))}?${queue} ${subject}`,
    `  ${gate.ask ? choiceHint(typing.line, gate.ask) : hint(gate, typing.line, columns)}`,
    before() + clean(typing.line.slice(typing.cursor)),
  ];
  return [lines.map((line) => fit(line.replaceAll('\t', ' '), columns)), stringWidth(before())];
}
