import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { triggerLines } from '../show/triggers.ts';

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: { ...CLUSTER_FLAGS },
  async run(_operands, _flags, call): Promise<number> {
    const triggers = await (await call.open()).triggers.list();
    return call.json ? printJson(triggers) : print(triggerLines(triggers));
  },
});
