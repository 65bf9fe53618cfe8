import { withCredentials } from '../../access/credentials.ts';
import { findPlace } from '../../workspace/place.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printJson } from '../output.ts';
import { columns } from '../show/columns.ts';
import { duration, paint } from '../show/text.ts';

const ago = (at: string | null): string => (at ? `${duration(Date.now() - Date.parse(at), true)} ago` : 'never');
const until = (at: string | null): string => (at ? `in ${duration(Date.parse(at) - Date.now(), true)}` : 'never');

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: {},
  async run(_operands, _flags, call): Promise<number> {
    const all = withCredentials(findPlace(process.cwd(), process.env), (credentials) => credentials.list());
    if (call.json) return printJson(all);
    if (all.length === 0)
      return print(['There is no token, and no browser is signed in. See: tramline token create, tramline login']);
    const heading = ['NAME', 'KIND', 'MADE', 'USED', 'EXPIRES'].map((word) => paint('dim', word));
    const rows = all.map((one) => [one.name, one.kind, ago(one.createdAt), ago(one.lastUsedAt), until(one.expiresAt)]);
    return print(columns([heading, ...rows], process.stdout.columns));
  },
});
