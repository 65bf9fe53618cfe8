// What a plan says of waits, questions and timeouts.
import { written } from '../expression/written.ts';
import type { Question, Wait } from '../workflow/model.ts';
import { durationText } from './words.ts';

export type Detail = [label: string, text: string | undefined | false];

export const after = (ms: number | undefined, what: string): string | undefined =>
  ms === undefined ? undefined : `${what} after ${durationText(ms)}`;

export function waitDetails({ on, deadlineMs }: Wait<unknown>, timeoutMs: number | undefined): Detail[] {
  return [
    ['waits', 'forMs' in on && `for ${durationText(on.forMs)}`],
    ['waits', 'until' in on && `until ${written(on.until)}`],
    ['waits', 'event' in on && `for the event ${on.event}`],
    ['waits', 'check' in on && `until until_bash passes, trying every ${durationText(on.everyMs)}`],
    ['deadline', after(deadlineMs, 'goes on as expired')],
    ['timeout', after(timeoutMs, 'fails')],
  ];
}

/** A question is no gate, so it is shown among the details. */
export function questionDetails(question: Question, around: { viaPerson: boolean }): Detail[] {
  const { message, options, multiple, answerWithinMs, default: fallback, viaPerson } = question;
  const choices = options && ('list' in options ? options.list.map(({ id }) => id).join(', ') : written(options.from));
  return [
    ['asks', written(message)],
    ['options', choices && `${multiple ? 'any of' : 'one of'} ${choices}`],
    ['via', (viaPerson || around.viaPerson) && 'a person only'],
    ['timeout', after(answerWithinMs, fallback === undefined ? 'fails' : `takes ${fallback}`)],
  ];
}
