import type { AnyCommand, Flags } from './command.ts';

export const COMMON_FLAGS: Flags = {
  json: { help: 'Print JSON, and nothing else, on stdout' },
  help: { help: 'Show this help' },
};

export function usageOf(name: string, command: AnyCommand): string {
  return ['tramline', name, ...command.operands].join(' ');
}
