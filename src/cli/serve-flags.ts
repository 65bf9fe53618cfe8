// The flags of `serve`, which `service install` passes on.
import { DEFAULT_PORT, type Where } from '../access/address.ts';
import { Refusal } from '../errors/refusal.ts';
import { PUBLIC_URL_FORM, publicOrigin } from '../workspace/public-url.ts';
import type { FlagValues } from './command.ts';

export const LISTEN_FLAGS = {
  port: { value: 'N', help: `The port: ${DEFAULT_PORT} by default, 0 for any free one` },
  'public-url': { value: 'URL', help: 'The address at which a proxy or a tunnel offers the server' },
  host: { value: 'ADDRESS', help: 'Listen here in place of 127.0.0.1. It needs an https public URL' },
} as const;

function portOf(text: string): number {
  if (/^\d{1,5}$/.test(text) && Number(text) <= 65_535) return Number(text);
  throw new Refusal('usage', `--port takes a number from 1 to 65535, or 0 for any free port, not "${text}".`);
}

export function whereOf({ port, host, 'public-url': given }: FlagValues<typeof LISTEN_FLAGS>): Where {
  const publicUrl = given === undefined ? undefined : publicOrigin(given);
  if (given !== undefined && !publicUrl) throw new Refusal('usage', `--public-url takes ${PUBLIC_URL_FORM}.`);
  // Node takes an empty host to mean every address.
  if (host?.trim() === '') throw new Refusal('usage', '--host takes an address of this machine, such as 0.0.0.0.');
  return { port: port === undefined ? DEFAULT_PORT : portOf(port), host, publicUrl };
}
