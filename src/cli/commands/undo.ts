import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printJson } from '../output.ts';
import { clean, oneLine } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: ['RUN'],
  flags: {},
  async run([run], _flags, call): Promise<number> {
    const undone = await (await call.open()).runs.undo(run);
    if (call.json) return printJson(undone);
    return print([...undone.files.map((path) => `  ${oneLine(path)}`), ...undone.notices.map(clean)]);
  },
});
