import { chmodSync } from 'node:fs';
import { quoteFor } from '../../expression/quote.ts';
import type { Turn } from './types.ts';

/** A private script that runs `command`, for an agent that would otherwise take no arguments or show secrets in its own. */
export function writeLauncher(turn: Turn, name: string, command: string[], env: Record<string, string> = {}): string {
  const words = command.map((word) => quoteFor('bare', word));
  const exports = Object.entries(env).map(([key, value]) => `export ${quoteFor('bare', `${key}=${value}`)}\n`);
  const file = turn.writeFile(name, `#!/bin/sh\n${exports.join('')}exec ${words.join(' ')} "$@"\n`);
  chmodSync(file, 0o700);
  return file;
}
