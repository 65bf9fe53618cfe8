import type { Via } from './events.ts';

export function isByPerson(via: Via): boolean {
  return via === 'terminal' || via === 'browser' || via === 'elicitation';
}
