import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, PROJECT_FLAG, wholeNumber } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { historyLines } from '../show/triggers.ts';

export const command: AnyCommand = defineCommand({
  operands: ['WORKFLOW', 'NAME'],
  flags: {
    limit: { value: 'N', help: 'List at most this many: 50 by default' },
    project: PROJECT_FLAG,
    ...CLUSTER_FLAGS,
  },
  async run([workflow, name], flags, call): Promise<number> {
    const limit = flags.limit === undefined ? undefined : wholeNumber('--limit', flags.limit);
    const tramline = await call.open();
    const occasions = await tramline
      .inProject(flags.project ?? tramline.project)
      .triggers.history(workflow, name, { limit });
    return call.json ? printJson(occasions) : print(historyLines(occasions));
  },
});
