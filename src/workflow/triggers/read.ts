import { type Fields, ON_KEY, present } from '../fields.ts';
import { bindInputs } from '../inputs.ts';
import { readAll } from '../key.ts';
import type { InputDeclaration, Program } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import { eventsOf } from '../units.ts';
import { cronProblem, isTimezone } from './cron.ts';
import { readEventCondition, readEventValue } from './event-text.ts';
import { SIGNAL, TRIGGER, UNATTENDED, WEBHOOK } from './keys.ts';
import { type EventValue, isTiming, type Trigger } from './types.ts';

const DEFAULT_MAX_RUNNING = 4;
const DEFAULT_POLL_EVERY_MS = 60_000;
const DEFAULT_POLL_TIMEOUT_MS = 300_000;
const SHORTEST_EVERY_MS = 100;
/** A name is a part of a webhook's address. */
const NAME = /^[\p{L}\p{N}_][\p{L}\p{N}_.-]{0,99}$/u;

type Kind = Trigger['on']['kind'];
type Declared = Record<string, InputDeclaration> | undefined;

/** The keys that only some kinds take. */
const TAKEN_BY: Record<string, Kind[]> = {
  timezone: ['cron'],
  every: ['every', 'poll'],
  missed: ['cron', 'every'],
  timeout: ['poll'],
  secrets: ['poll'],
  key: ['poll', 'webhook'],
  when: ['poll', 'webhook'],
};

function kindOf(fields: Fields): Kind | undefined {
  const [kind, other] = (['cron', 'poll', 'webhook'] as const).filter((key) => fields.has(key));
  if (other) return fields.error(other, 'invalid-trigger', `A trigger has "${kind}" or "${other}", not both.`, ON_KEY);
  if (kind || fields.has('every')) return kind ?? 'every';
  return fields.error([], 'invalid-trigger', 'A trigger needs one of "cron", "every", "poll" and "webhook".');
}

function readCron(fields: Fields): { line: string; timezone?: string } {
  const line = TRIGGER.cron.read(fields)?.trim() ?? '';
  const timezone = TRIGGER.timezone.read(fields);
  const problem = line && cronProblem(line);
  if (problem) fields.error('cron', 'invalid-cron', `"${line}" is not a cron line: ${problem}.`);
  if (timezone !== undefined && !isTimezone(timezone)) {
    const hint = didYouMean(timezone, Intl.supportedValuesOf('timeZone')) || ' Name one such as Europe/Berlin or UTC.';
    fields.error('timezone', 'invalid-timezone', `There is no time zone "${timezone}".${hint}`);
  }
  return present({ line, timezone });
}

function readEvery(fields: Fields): number {
  const everyMs = TRIGGER.every.read(fields) ?? DEFAULT_POLL_EVERY_MS;
  if (everyMs < SHORTEST_EVERY_MS) fields.wrong('every', 'at least 100ms', ' Give a unit, as in 15m.');
  return everyMs;
}

function checkSecretNames(fields: Fields, key: string, names: string[]): void {
  // The message does not quote the value, which may be the secret itself.
  if (names.some((name) => name !== '' && !/^[A-Za-z_]\w*$/.test(name)))
    fields.error(key, 'invalid-value', `"${key}" takes a name such as HOOK_SECRET, with no $, and not the secret.`);
}

function readOn(fields: Fields, kind: Kind, { root }: Program): Trigger['on'] {
  switch (kind) {
    case 'cron':
      return { kind, ...readCron(fields), missed: TRIGGER.missed.read(fields) ?? 'once' };
    case 'every':
      return { kind, everyMs: readEvery(fields), missed: TRIGGER.missed.read(fields) ?? 'once' };
    case 'poll': {
      const secrets = TRIGGER.secrets.read(fields) ?? [];
      checkSecretNames(fields, 'secrets', secrets);
      const timeoutMs = TRIGGER.timeout.read(fields) ?? DEFAULT_POLL_TIMEOUT_MS;
      const command = TRIGGER.poll.read(fields) ?? '';
      return { kind, command, everyMs: readEvery(fields), timeoutMs, secrets, sandbox: root.sandbox || undefined };
    }
    case 'webhook': {
      const map = TRIGGER.webhook.read(fields);
      const { verify = 'github', secret = '' } = map ? readAll(WEBHOOK, map) : {};
      if (map) checkSecretNames(map, 'secret', [secret]);
      return { kind, verify, secret };
    }
  }
}

/** A map from the workflow's inputs to values. */
function readInputs(map: Fields | undefined, declared: Declared, hasEvent: boolean): Record<string, EventValue> {
  const read = (inputs: Fields, name: string): EventValue | undefined => {
    const value = readEventValue(inputs, name, hasEvent);
    if (declared && !Object.hasOwn(declared, name)) {
      const hint = didYouMean(name, Object.keys(declared)) || ' Declare it under "inputs".';
      return inputs.error(name, 'unknown-input', `The workflow has no input "${name}".${hint}`, ON_KEY);
    }
    const own = declared?.[name];
    if (!own || !value || !('literal' in value)) return value;
    const [problem] = bindInputs({ [name]: own }, { [name]: value.literal }).problems;
    if (problem) inputs.error(name, 'invalid-value', problem);
    return value;
  };
  return map?.each(read) ?? {};
}

function readSignal(map: Fields, program: Program, hasEvent: boolean): Trigger['signal'] {
  const event = SIGNAL.event.read(map);
  const events = eventsOf(program);
  if (event && !events.has(event)) {
    const hint = didYouMean(event, events) || ` Add one with "wait: {event: ${event}}".`;
    map.error('event', 'unknown-event', `No node of the workflow waits for the event "${event}".${hint}`);
  }
  const match = readInputs(SIGNAL.match.read(map), program.root.inputs, hasEvent);
  map.finish({ guarded: ['match'] });
  return { event, match };
}

function readAction(
  fields: Fields,
  program: Program,
  hasEvent: boolean,
): Pick<Trigger, 'inputs' | 'arguments' | 'signal'> {
  const declared = program.root.inputs;
  const given = TRIGGER.inputs.read(fields);
  const text = TRIGGER.arguments.read(fields);
  const signal = TRIGGER.signal.read(fields);
  if (signal) {
    for (const key of ['inputs', 'arguments'].filter((one) => fields.has(one)))
      fields.error(key, 'invalid-trigger', `A trigger with "signal" starts no run, so it takes no "${key}".`, ON_KEY);
    return { inputs: {}, signal: readSignal(signal, program, hasEvent) };
  }
  for (const [name, input] of Object.entries(declared ?? {})) {
    if (input.required && input.default === undefined && !given?.has(name))
      fields.error('inputs', 'missing-input', `The input "${name}" is required. Give it in this trigger's "inputs".`);
  }
  return {
    inputs: readInputs(given, declared, hasEvent),
    arguments: text === undefined ? undefined : readEventValue(fields, 'arguments', hasEvent),
  };
}

function readTrigger(triggers: Fields, name: string, program: Program): Trigger | undefined {
  const fields = triggers.has(name) ? triggers.map(name) : triggers.wrong(name, 'a map, such as {every: 15m}');
  if (!NAME.test(name))
    triggers.error(name, 'invalid-trigger', "A trigger's name is letters, digits, _, - and dots.", ON_KEY);
  const kind = fields && kindOf(fields);
  if (!fields || !kind) return undefined;
  for (const [key, kinds] of Object.entries(TAKEN_BY)) {
    if (!kinds.includes(kind) && fields.raw(key) !== undefined)
      fields.error(key, 'invalid-trigger', `"${key}" goes with "${kinds.join('" or "')}", not with "${kind}".`, ON_KEY);
  }
  const on = readOn(fields, kind, program);
  const hasEvent = !isTiming(on);
  const when = hasEvent ? TRIGGER.when.read(fields) : undefined;
  const key = hasEvent && TRIGGER.key.read(fields) ? readEventValue(fields, 'key', true) : undefined;
  if (key && 'literal' in key)
    fields.error('key', 'invalid-event-path', '"key" is the same for every event. Write one such as $event.number.');
  const trigger: Trigger = present({
    name,
    on,
    key,
    when: when === undefined ? undefined : readEventCondition(fields, 'when', when),
    ...readAction(fields, program, hasEvent),
    overlap: TRIGGER.overlap.read(fields) ?? (hasEvent ? 'allow' : 'skip'),
    maxRunning: TRIGGER.max_running.read(fields) ?? DEFAULT_MAX_RUNNING,
  });
  fields.finish({ guarded: Object.keys(TRIGGER) });
  return trigger;
}

/** The triggers of a program's root, whose map is `top`. */
export function readTriggers(top: Fields, program: Program): Trigger[] {
  const before = top.findings.length;
  const triggers = UNATTENDED.triggers.read(top)?.each((map, name) => readTrigger(map, name, program));
  const errors = top.findings.slice(before).filter(({ severity }) => severity === 'error');
  if (errors.length === 0 || program.root.dialect === 'native') return Object.values(triggers ?? {});
  // The other tools have no such key, and their files may use it for something else.
  for (const error of errors)
    Object.assign(error, { severity: 'warning', message: `${error.message} The triggers are ignored.` });
  return [];
}
