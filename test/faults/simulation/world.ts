// The processes, agents and people of a simulated run. Each outcome is a function of what was asked.
import { render } from '../../../src/engine/binding.ts';
import { NO_USAGE } from '../../../src/engine/effects.ts';
import { addressOf } from '../../../src/engine/scope.ts';
import { memoryValues } from '../../../src/engine/value.ts';
import { hash } from './random.ts';

const json = (data) => ({ text: JSON.stringify(data), json: true });

/** How long a wait took differs from one run to the next, and must decide nothing. */
export const timeless = (text) => text?.replaceAll(/(waited_ms\W+)\d+/g, '$1');

/** What a process, a turn or a shell step was asked to do. */
export function textOf(effect) {
  if (effect.until) return timeless(effect.outputs.map(({ value }) => value.text).join(' '));
  return timeless(render(effect.prompt ?? effect.command ?? effect.env[0][1], memoryValues));
}

/** `sent` is the text of the effect. */
export function outcomeOf(effect, sent) {
  const { key, type, expects } = effect;
  const number = hash(`${addressOf(key.scope, key.node)} ${sent}`);
  const may = (word, oneIn) => sent.includes(word) && hash(word + number) % oneIn === 0;
  const round = /CONVERGES (\d)/.exec(sent)?.[1];
  const broken = may('BREAKS', 2) || (round < 3 && !may('CONVERGES', 5)) || (effect.until && number % 3 === 0);
  const flaky = may('FLAKY', 2) && key.attempt === 1;
  const problem = (flaky || broken) && { message: 'It broke.', class: flaky ? 'transient' : 'other' };
  const items = Array.from({ length: number % 4 }, (_, index) => `${number}-${index}`);
  let output = { text: String(number) };
  if (sent.includes('LISTS OBJECTS')) output = json(items.map((title) => ({ title })));
  else if (sent.includes('LISTS')) output = { text: JSON.stringify(items) };

  if (type === 'process') return { type, exitCode: problem ? 1 : 0, output, problem: problem || undefined };
  if (type === 'shell') return { type, result: { output, failed: problem ? problem.message : undefined } };
  const turn = { type, provider: 'simulated', model: null, usage: NO_USAGE, reply: output };
  if (problem) return { ...turn, problem };
  if (may('SLOPPY', 2) && !effect.reask) return { ...turn, mismatch: 'It is not JSON.' };
  const again = number % 3 === 0;
  if (expects.kind === 'review')
    return { ...turn, result: { output: json({ findings: number }), verdict: number % 2 ? 'revise' : 'approved' } };
  return {
    ...turn,
    result: { output, signalled: !again, transitionId: expects.branches?.[again ? 0 : 1].transitionId },
  };
}

export const recallOf = ({ query }) => ({ type: 'recall', entries: json([hash(timeless(query.text))]), count: 1 });

export const draftOf = ({ key, content }) =>
  timeless(`${addressOf(key.scope, key.node)} ${render(content, memoryValues)}`);

/** `objected` says that the person has turned this same question down before. */
export function answerOf(message, objected) {
  const number = hash(message);
  const no = message.includes('OBJECTS') ? !objected : message.includes('REFUSES') && number % 3 === 0;
  const silent = message.includes('AGAIN') && number % 4 > 0;
  return { type: 'gate', approved: !no, text: silent ? undefined : { text: String(number) }, via: 'api' };
}
