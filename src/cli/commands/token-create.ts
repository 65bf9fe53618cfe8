import { withCredentials } from '../../access/credentials.ts';
import { findPlace } from '../../workspace/place.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printError, printJson } from '../output.ts';
import { commandLine } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: ['NAME'],
  flags: {},
  async run([name], _flags, call): Promise<number> {
    const place = findPlace(process.cwd(), process.env);
    const { secret, ...made } = withCredentials(place, (credentials) => credentials.issue('token', name));
    if (call.json) return printJson({ ...made, token: secret });
    const revoke = commandLine('token', 'revoke', name);
    printError([`This token is shown only now. Whoever has it can run commands as you, until: ${revoke}`]);
    return print([secret]);
  },
});
