import { Refusal } from '../errors/refusal.ts';

export const DIALECT_FLAG = {
  value: 'NAME',
  choices: ['native', 'keelson', 'archon'],
  help: 'Read the file in this dialect',
} as const;

export const PROJECT_FLAG = { value: 'DIR', help: 'The project that it is enabled in, if not this one' } as const;

/** A command that has these acts on a cluster when it is given an address. */
export const CLUSTER_FLAGS = {
  temporal: { value: 'ADDRESS', help: 'Use the Temporal cluster at HOST:PORT' },
  namespace: { value: 'NAME', help: 'Its namespace, if not "default"' },
  queue: { value: 'NAME', help: 'Its task queue, if not "tramline"' },
  shared: { value: 'DIR', help: 'The directory that its workers share' },
} as const;

export const IRREVERSIBLE_FLAGS = {
  rerun: { value: 'NODE', repeatable: true, help: 'Let an irreversible node that has started start again' },
  'assume-done': { value: 'NODE', repeatable: true, help: 'Count an irreversible node that has started as done' },
} as const;

/** For a command that carries a run on. */
export const CARRY_FLAGS = {
  'no-wait': { help: 'Exit with 3 when the run sleeps, and leave it to serve or wake' },
  ...CLUSTER_FLAGS,
} as const;

export function wholeNumber(flag: string, text: string): number {
  if (/^[1-9]\d{0,8}$/.test(text)) return Number(text);
  throw new Refusal('usage', `${flag} takes a whole number from 1 up, not "${text}".`);
}
