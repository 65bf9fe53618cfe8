import { showWarnings } from '../carry.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, DIALECT_FLAG } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { planLines } from '../show/plan.ts';
import { enabledLines } from '../show/triggers.ts';

export const command: AnyCommand = defineCommand({
  operands: ['WORKFLOW'],
  flags: {
    follow: { help: 'Use the file as it is each time, and not a copy of it' },
    'skip-existing': { help: 'Start nothing for the items that its polls print now' },
    dialect: DIALECT_FLAG,
    ...CLUSTER_FLAGS,
  },
  async run([target], { follow, 'skip-existing': skipExisting, dialect }, call): Promise<number> {
    const { workflows, triggers } = await call.open();
    const plan = await workflows.plan(target, { dialect });
    const enabled = await triggers.enable(target, { follow, skipExisting, dialect });
    if (call.json) return printJson({ ...enabled, plan });
    await showWarnings({ warnings: enabled.warnings, notices: [] });
    return print([...planLines({ ...plan, triggers: [] }), '', ...enabledLines(enabled)]);
  },
});
