import { carry } from '../carry.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CARRY_FLAGS, IRREVERSIBLE_FLAGS } from '../flags.ts';

export const command: AnyCommand = defineCommand({
  operands: ['RUN'],
  flags: {
    from: { value: 'NODE', help: 'Run this node and what lies below it again, on a succeeded run too' },
    restore: { help: 'First put the files back as they were before the nodes that run again' },
    ...IRREVERSIBLE_FLAGS,
    ...CARRY_FLAGS,
  },
  run: ([run], flags, call): Promise<number> =>
    carry(call, (runs) =>
      runs.resume(run, {
        from: flags.from,
        restore: flags.restore,
        rerun: flags.rerun,
        assumeDone: flags['assume-done'],
      }),
    ),
});
