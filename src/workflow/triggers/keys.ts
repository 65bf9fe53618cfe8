import type { Fields } from '../fields.ts';
import {
  closed,
  count,
  custom,
  duration,
  filledText,
  flag,
  keys,
  mapping,
  nested,
  oneOf,
  required,
  requiredText,
  text,
  texts,
  type Written,
} from '../key.ts';

export const WEBHOOK = keys({
  verify: required(oneOf('How a delivery is signed.', ['github', 'standard']), 'github or standard'),
  secret: requiredText('The name of the secret that the sender signs with.', 'the name of a secret'),
});

export const SIGNAL = keys({
  event: requiredText('The event that a wait of this workflow names.', 'the event that a wait of this workflow names'),
  match: mapping('The inputs that a run must have, such as {pr: $event.number}.'),
});

export const TRIGGER = keys({
  cron: filledText('Start at these times, such as "0 3 * * 1-5".', 'the times, such as "0 3 * * 1-5"'),
  timezone: text("The time zone of cron, such as Europe/Berlin. By default, the machine's."),
  every: duration('The time between two runs, or two polls.'),
  missed: oneOf('After downtime, make up with one run, or with none.', ['once', 'skip']),
  poll: filledText('A command that prints a JSON array, or one JSON value a line.', 'a command that prints JSON'),
  timeout: duration('How long a poll may take: 5 minutes by default.'),
  secrets: texts('The secrets that the poll is given.'),
  webhook: nested(WEBHOOK),
  key: filledText('What makes an event new, such as $event.number.', 'a part of the event, such as $event.number'),
  when: text("Only events for which this holds, such as $event.action == 'opened'."),
  inputs: mapping("The run's inputs. A value may hold $event.path."),
  arguments: text("The run's arguments. They may hold $event.path."),
  signal: nested(SIGNAL),
  overlap: oneOf('While its last run is open. By default, skip for times and allow for events.', [
    'skip',
    'queue',
    'allow',
  ]),
  max_running: count('How many of its runs may be at work at once: 4 by default.'),
});

/** Of the top level of a file. */
export const UNATTENDED = keys({
  triggers: custom<Record<string, Written<typeof TRIGGER>>, Fields | undefined>(
    {
      type: 'object',
      description: 'What starts a run once the workflow is enabled, by name.',
      additionalProperties: closed(TRIGGER),
    },
    (fields, name) => fields.map(name),
  ),
  auto_resume: flag('Let the service resume a run whose process died. By default, only one that a trigger started.'),
});
