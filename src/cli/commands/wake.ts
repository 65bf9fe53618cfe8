import { passOnce } from '../../service/service.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { print, printError, printJson } from '../output.ts';
import { clean } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: { ...CLUSTER_FLAGS },
  async run(_operands, _flags, call): Promise<number> {
    const tramline = await call.open();
    const { woken, problems } = await passOnce(tramline);
    printError(problems.map((problem) => `warning: ${clean(problem)}`));
    if (call.json) return printJson({ woken });
    const runs = await Promise.all(woken.map((id) => tramline.runs.progress(id)));
    const lines = runs.map(({ id, workflow, status }) => `Woke run ${id} of ${clean(workflow)}: ${status}`);
    return print(lines.length > 0 ? lines : ['No run is due.']);
  },
});
