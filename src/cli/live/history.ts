// The lines that stay on the screen once they are written.

import { answererOf } from '../../record/answerer.ts';
import type { FeedEvent } from '../../record/record.ts';
import { traitsOf } from '../../workflow/traits.ts';
import { fit } from '../show/columns.ts';
import { textOf } from '../show/event.ts';
import { commandLine, cost, count, duration, indented, mark, oneLine, paint } from '../show/text.ts';
import { type NameWidth, nameWidth, nodeLine, quoted, tailLines } from './frame.ts';
import type { LiveNode, LiveState } from './state.ts';

type Ending = Extract<FeedEvent, { type: 'node.ended' }>;

/** Past this many nodes a line for each would bury the failures, so the rest are only counted. */
const MOST_LISTED = 150;
const TAIL_KEPT = 3;

export type History = (event: FeedEvent, node: LiveNode | undefined, columns: number) => string[];

function endingLine(event: Ending, node: LiveNode | undefined, width: NameWidth): string {
  const took = node && event.status !== 'skipped' ? duration(Date.parse(event.at) - node.startedAt) : '';
  const notes = [
    event.next?.label && `→ ${event.next.label}`,
    event.review?.forcedApproval && 'forced: the review used all its iterations',
    event.status === 'skipped' && `skipped${event.reason ? `: ${event.reason}` : ''}`,
    event.status === 'cancelled' && (event.reason ?? event.error ?? 'cancelled'),
    event.attempt > 1 && `${event.attempt} attempts`,
    node?.iterations && count(node.iterations, 'iteration'),
    node?.children.ended && count(node.children.ended, 'child run'),
    node?.model,
    node && node.costUsd !== null && cost(node.costUsd),
  ];
  return nodeLine(mark(event.status), event.scope + event.node, width, took, notes);
}

export function history(run: string, state: LiveState): History {
  let listed = 0;
  let quiet = false;

  function lastOutput(event: Ending, node: LiveNode | undefined, columns: number): string[] {
    // A step's reply is a JSON result, and its summary is the part meant for people.
    const summary = oneLine(textOf(event.summary));
    if (summary && event.kind !== 'shell') return [quoted(summary)];
    const lines = node ? tailLines(node, columns) : [];
    if (lines.length <= TAIL_KEPT + 1 && !node?.cut) return lines.map(quoted);
    const all = commandLine('logs', run, event.scope + event.node);
    return [`${quoted('… all of it:')} ${all}`, ...lines.slice(-TAIL_KEPT).map(quoted)];
  }

  function ending(event: Ending, node: LiveNode | undefined, columns: number): string[] {
    const line = (): string => fit(endingLine(event, node, nameWidth(state.statuses.keys(), columns)), columns);
    if (event.status === 'failed')
      return [line(), ...indented(event.error ?? '', '').map((text) => `  ${paint('red', text)}`)];
    if (quiet || traitsOf(event.kind).quiet) return [];
    quiet = ++listed > MOST_LISTED || state.statuses.size > MOST_LISTED;
    if (quiet)
      return [`${paint('dim', 'Only failures are listed from here. For the rest:')} ${commandLine('logs', run)}`];
    return [line(), ...lastOutput(event, node, columns).map((text) => fit(text, columns))];
  }

  return (event: FeedEvent, node: LiveNode | undefined, columns: number): string[] => {
    const name = oneLine('node' in event ? event.scope + event.node : event.scope);
    if (event.type === 'node.ended') return ending(event, node, columns);
    if (event.type === 'node.notice' || event.type === 'run.notice')
      return [`${paint('yellow', '!')} ${name ? `${name}: ` : ''}${oneLine(event.message)}`];
    if (event.type === 'node.retrying' && !quiet)
      return [
        fit(
          `${paint('yellow', '↻')} ${name} ${paint('dim', `failed, and is tried again: ${oneLine(event.error)}`)}`,
          columns,
        ),
      ];
    if (event.type === 'ask.answered') {
      const said = oneLine([event.chosen.join(', '), textOf(event.text)].filter(Boolean).join(': '));
      return [
        `  ${name} was answered${event.via === 'terminal' ? '' : ` (${answererOf(event)})`}${said ? `: ${said}` : ''}`,
      ];
    }
    if (event.type !== 'gate.answered') return [];
    const verdict = event.approved ? paint('green', 'approved') : paint('red', 'rejected');
    const text = oneLine(textOf(event.text));
    return [
      `  ${name} was ${verdict}${event.via === 'terminal' ? '' : ` (${answererOf(event)})`}${text ? `: ${text}` : ''}`,
    ];
  };
}
