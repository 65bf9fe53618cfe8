// The keys of `wait` and `ask`, which are the same in a graph's node and in a flow's step.
import type { Template } from '../expression/types.ts';
import { type Fields, ON_KEY, present } from './fields.ts';
import { duration, filledText, flag, keys, raw, requiredText, type TextKey, text } from './key.ts';
import type { Question, Wait } from './model.ts';
import { readOptions } from './options.ts';
import { via } from './shared-keys.ts';

const DEFAULT_EVERY_MS = 30_000;

const timeout = duration('How long to wait for an answer. With none, it waits for ever.');

/** The `timeout` of an approval or a gate. */
export const answerTimeout: typeof timeout = {
  ...timeout,
  read(fields: Fields, name: string): number | undefined {
    const message = 'An approval is never given by time, so it cannot have "default".';
    if (fields.raw('default') !== undefined) fields.error('default', 'invalid-value', message, ON_KEY);
    return timeout.read(fields, name);
  },
};

export const WAIT = keys({
  for: duration('How long to wait.'),
  until: filledText('The time to wait for: ISO 8601, with an offset or Z.', 'a time such as 2030-01-31T09:00:00Z'),
  event: filledText('The name of the signal to wait for.', 'a name such as deploy.done'),
  until_bash: filledText('A command to repeat until it exits 0.', 'a command that exits 0 when the wait is over'),
  every: duration('How often until_bash runs. 30s by default.'),
  deadline: duration('After this long it succeeds, with the status "expired".'),
  duration_ms: duration('Another spelling of "for".'),
  deadline_ms: duration('Another spelling of "deadline".'),
});

const OPTION = {
  type: ['string', 'number', 'boolean', 'object'],
  properties: { id: { type: ['string', 'number', 'boolean'] }, label: { type: 'string' } },
  required: ['id'],
};

export const ASK = keys({
  message: requiredText('What the person is asked.', 'the question to ask'),
  options: raw<string | (string | { id: string; label?: string })[]>({
    type: ['array', 'string'],
    items: OPTION,
    description: 'What may be chosen: a list of ids or of {id, label}, or one reference that gives such a list.',
  }),
  multiple: flag('Several options may be chosen.'),
  timeout,
  default: text('The option to take when the timeout passes.'),
  via,
});

type ReadTemplate = (key: TextKey) => Template | undefined;

const SUBJECTS = ['for', 'duration_ms', 'until', 'event', 'until_bash'];

export function readWait<Command>(
  fields: Fields,
  template: ReadTemplate,
  command: (source: string) => Command,
): Wait<Command> {
  const [subject, second] = SUBJECTS.filter((key) => fields.has(key));
  const rule = 'A wait takes exactly one of "for", "until", "event" and "until_bash"';
  if (second) fields.error(second, 'invalid-value', `${rule}, and this has "${subject}" too.`, ON_KEY);
  if (!subject) fields.error([], 'missing-key', `${rule}, and this has none.`);
  const [forMs = 0] = [WAIT.for, WAIT.duration_ms].flatMap((key) => key.read(fields) ?? []);
  const [deadlineMs] = [WAIT.deadline, WAIT.deadline_ms].flatMap((key) => key.read(fields) ?? []);
  const [until, event, source] = [template(WAIT.until), WAIT.event.read(fields), WAIT.until_bash.read(fields)];
  const everyMs = WAIT.every.read(fields);
  if (everyMs !== undefined && source === undefined)
    fields.warn('every', 'unhonoured-key', '"every" is not honoured without "until_bash".', ON_KEY);
  const polled = source !== undefined && { check: command(source), everyMs: everyMs ?? DEFAULT_EVERY_MS };
  const on = polled || (event !== undefined ? { event: event.trim() } : until ? { until } : { forMs });
  return present({ on, deadlineMs });
}

export function readOptionsOf(fields: Fields, name: string, template: ReadTemplate): Question['options'] {
  const written = fields.raw(name);
  if (written === undefined) return undefined;
  const from = typeof written === 'string' ? template({ name, read: () => written.trim() }) : undefined;
  if (from?.length === 1 && typeof from[0] !== 'string') return { from };
  const list = readOptions(written);
  if (typeof list !== 'string') return { list };
  return fields.error(name, 'invalid-value', `"${name}" ${list}${from ? ' It may also be one reference alone.' : ''}`);
}

/** All but the message and `via`. Archon's spellings give the options in other ways. */
export function readQuestion(
  fields: Fields,
  template: ReadTemplate,
  options = readOptionsOf(fields, 'options', template),
): Omit<Question, 'message' | 'viaPerson'> {
  const multiple = ASK.multiple.read(fields);
  const answerWithinMs = ASK.timeout.read(fields);
  const fallback = ASK.default.read(fields);
  const ids = options && 'list' in options ? options.list.map(({ id }) => id) : undefined;
  for (const key of options || fields.has('options') ? [] : [multiple && 'multiple', fallback && 'default'])
    if (key) fields.error(key, 'missing-key', `"${key}" needs "options" to choose among.`, ON_KEY);
  if (fallback !== undefined && ids && !ids.includes(fallback))
    fields.error('default', 'invalid-value', `"default" must be one of the options: ${ids.join(', ')}.`);
  else if (fallback !== undefined && !fields.has('timeout'))
    fields.warn('default', 'unhonoured-key', '"default" is not honoured without "timeout".', ON_KEY);
  return present({ options, multiple, answerWithinMs, default: fallback });
}
