import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, PROJECT_FLAG } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { count, oneLine } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: ['WORKFLOW'],
  flags: { project: PROJECT_FLAG, ...CLUSTER_FLAGS },
  async run([target], { project }, call): Promise<number> {
    const tramline = await call.open();
    const disabled = await tramline.inProject(project ?? tramline.project).triggers.disable(target);
    if (call.json) return printJson(disabled);
    const dropped = disabled.dropped > 0 ? `, and dropped ${count(disabled.dropped, 'queued occasion')}` : '';
    return print([`Disabled ${oneLine(disabled.workflow)}${dropped}. Its runs are left alone.`]);
  },
});
