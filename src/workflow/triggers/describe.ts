import type { Trigger } from './types.ts';

const UNITS = { d: 86_400_000, h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

function every(ms: number): string {
  const [unit, size] = Object.entries(UNITS).find(([, one]) => ms % one === 0) ?? ['ms', 1];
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
