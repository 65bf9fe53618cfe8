import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { statLines } from '../show/changes.ts';
import { clean } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: ['RUN'],
  flags: CLUSTER_FLAGS,
  async run([run], _flags, call): Promise<number> {
    const applied = await (await call.open()).runs.apply(run);
    if (call.json) return printJson(applied);
    const lines =
      applied.files.length > 0
        ? [...statLines(applied.files), 'They are in your checkout, uncommitted.']
        : ['Your checkout has all that the run changed.'];
    return print([...lines, ...applied.notices.map(clean)]);
  },
});
