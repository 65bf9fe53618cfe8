// A question on the terminal: what a typed line means, and the hint below it.
import type { Question } from '../../record/record.ts';
import { oneLine, paint } from '../show/text.ts';

export type Choice = { kind: 'answer'; choose: string[]; message?: string } | { kind: 'leave' };

/** Any other line may be the text of an answer. */
const LATER = '/later';

/** Options come first, by id or by number and with commas between them. The rest of the line is the text. */
export function readChoice(line: string, { options, multiple }: Question): Choice | undefined {
  const typed = line.trim();
  if (typed === LATER) return { kind: 'leave' };
  if (options.length === 0) return typed ? { kind: 'answer', choose: [], message: typed } : undefined;
  const choose: string[] = [];
  for (let rest = typed; ; ) {
    const starts = (word: string): boolean => rest.startsWith(word) && /^($|[\s,:])/.test(rest.slice(word.length));
    const [byId] = options.filter(({ id }) => starts(id)).sort((a, b) => b.id.length - a.id.length);
    const place = options.findIndex((_, index) => starts(String(index + 1)));
    const option = byId ?? options[place];
    if (!option) return undefined;
    choose.push(option.id);
    rest = rest.slice(byId ? byId.id.length : String(place + 1).length).trimStart();
    if (!multiple || !rest.startsWith(','))
      return { kind: 'answer', choose, message: rest.replace(/^[,:]\s*/, '') || undefined };
    rest = rest.slice(1).trimStart();
  }
}

export function choiceHint(line: string, question: Question): string {
  const choice = readChoice(line, question);
  if (choice?.kind === 'leave') return 'Enter leaves it paused';
  if (choice) {
    const what = choice.choose.length > 0 ? `chooses ${paint('green', oneLine(choice.choose.join(', ')))}` : 'answers';
    return `Enter ${what}${choice.message ? ' with this text' : paint('dim', ', or add some text')}`;
  }
  const how = question.options.length === 0 ? 'text' : question.multiple ? '1,2 [text]' : '1 [text]';
  const choices = [
    [how, question.options.length === 0 ? 'answer' : 'choose by number or id'],
    [LATER, 'leave it paused'],
  ];
  return choices.map(([keys = '', effect = '']) => `${paint('cyan', keys)} ${paint('dim', effect)}`).join('   ');
}
