// What a gate tells the person besides its message, in words for a terminal or a chat.
import type { Briefing, Covered } from '../engine/events.ts';

export type { Briefing, Covered };

const MOST_COVERED = 20;

/** What a rejection does, to follow the word "rejects" or "No". */
export function rejectionEffect({ onReject, reworksLeft }: Partial<Briefing>): string | undefined {
  if (onReject !== 'rework') return onReject && 'cancels the run';
  if (typeof reworksLeft !== 'number') return 'sends the work back';
  return `sends the work back (${reworksLeft === 1 ? 'once more' : `${reworksLeft} more times`} at most)`;
}

function coveredLines({ node, command, times }: Covered): string[] {
  const often = times === 1 ? '' : times === null ? ', once for each item of a list' : `, up to ${times} times`;
  return [
    `  ${node}${often}:`,
    ...command
      .trimEnd()
      .split('\n')
      .map((line) => `    ${line}`),
  ];
}

/** All of it but what a rejection does. A plain gate with nothing irreversible below it has no lines. */
export function briefingLines({ changed = [], failed = [], covers = [], onApprove }: Partial<Briefing>): string[] {
  const more = covers.length - MOST_COVERED;
  return [
    ...(changed.length > 0 ? [`It is asked again. ${changed.join(' ')}`] : []),
    ...(failed.length > 0 ? [`These failed above it: ${failed.join(', ')}`] : []),
    ...(covers.length > 0 ? ['Approving lets this start, which cannot be undone:'] : []),
    ...covers.slice(0, MOST_COVERED).flatMap(coveredLines),
    ...(more > 0 ? [`  and ${more} more`] : []),
    ...(onApprove === 'finish' ? ['An approval with no text finishes the loop. With text, it runs another turn.'] : []),
    ...(onApprove === 'repeat' ? ['The loop has not finished, so an approval runs another turn.'] : []),
  ];
}

/** The briefing's own fields, out of an event or a record that has others too. */
export function briefingOf({
  covers,
  onReject,
  reworksLeft,
  failed,
  changed,
  onApprove,
}: Partial<Briefing>): Partial<Briefing> {
  return { covers, onReject, reworksLeft, failed, changed, onApprove };
}
