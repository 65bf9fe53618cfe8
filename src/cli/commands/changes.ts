import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { print, printError, printJson, write } from '../output.ts';
import { colouredPatch, overlapNote, statLines } from '../show/changes.ts';

export const command: AnyCommand = defineCommand({
  operands: ['RUN', '[NODE]'],
  flags: { stat: { help: 'List the files and count their lines, in place of the patch' }, ...CLUSTER_FLAGS },
  async run([run, node], { stat }, call): Promise<number> {
    const { runs } = await call.open();
    const isRaw = !call.json && !process.stdout.isTTY;
    const changes = await runs.changes(run, {
      node,
      encoding: stat && !call.json ? 'none' : isRaw ? 'base64' : 'utf8',
    });
    if (call.json) return printJson(changes);
    printError(overlapNote(changes));
    if (changes.items)
      printError([`note: These are ${changes.items.length} separate patches. For the first alone, name "${node}[0]".`]);
    if (stat) return print(statLines(changes.files));
    if (!isRaw) return print(changes.files.length > 0 ? colouredPatch(changes.patch) : statLines([]));
    write(Buffer.from(changes.patch, 'base64'));
    return 0;
  },
});
