import { renderUnicodeCompact } from 'uqr';
import { linkOrigin, runningServers } from '../../access/address.ts';
import { withCredentials } from '../../access/credentials.ts';
import { readHomeConfig } from '../../workspace/config.ts';
import { findPlace } from '../../workspace/place.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printError, printJson } from '../output.ts';
import { commandLine } from '../show/text.ts';

/** The blocks are the code's light squares, so they are drawn white on black whatever the terminal's theme. */
function qrCode(text: string): string[] {
  return renderUnicodeCompact(text, { border: 2 })
    .split('\n')
    .map((line) => `  \x1b[97;40m${line}\x1b[0m`);
}

export const command: AnyCommand = defineCommand({
  operands: ['[NAME]'],
  flags: {},
  async run([wanted], _flags, call): Promise<number> {
    const place = findPlace(process.cwd(), process.env);
    const origin = linkOrigin(place, await readHomeConfig(place));
    const { name, secret, expiresAt } = withCredentials(place, (credentials) => credentials.issue('link', wanted));
    const url = `${origin}/?token=${secret}`;
    if (runningServers(place).length === 0)
      printError([`warning: No server is running. Start one before you open the link: ${commandLine('serve')}`]);
    if (call.json) return printJson({ url, name, expiresAt });
    return print([
      `This link signs one browser in for 30 days, as "${name}". Open it within 10 minutes:`,
      '',
      `  ${url}`,
      ...(process.stdout.isTTY && process.env.TERM !== 'dumb' ? ['', ...qrCode(url)] : []),
    ]);
  },
});
