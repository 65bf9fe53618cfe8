import { withCredentials } from '../../access/credentials.ts';
import { findPlace } from '../../workspace/place.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printJson } from '../output.ts';
import { mark } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: ['NAME'],
  flags: {},
  async run([name], _flags, call): Promise<number> {
    const revoked = withCredentials(findPlace(process.cwd(), process.env), (credentials) => credentials.revoke(name));
    return call.json ? printJson(revoked) : print([`${mark('succeeded')} Revoked the ${revoked.kind} ${revoked.name}`]);
  },
});
