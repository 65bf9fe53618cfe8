import { UNIT_MS } from '../duration.ts';
import type { Trigger } from './types.ts';

function every(ms: number): string {
  const [unit, size] = Object.entries(UNIT_MS).find(([, one]) => ms % one === 0) ?? ['ms', 1];
  return `every ${ms / size}${unit}`;
}

/** What a trigger waits for, in words. */
export function describeTrigger(workflow: string, { name, on }: Trigger): string {
  switch (on.kind) {
    case 'cron':
      return on.timezone ? `${on.line} in ${on.timezone}` : on.line;
    case 'every':
      return every(on.everyMs);
    case 'poll':
      return `${every(on.everyMs)}: ${on.command.trim()}`;
    case 'webhook':
      return `POST /hooks/${encodeURIComponent(workflow)}/${encodeURIComponent(name)}`;
  }
}
