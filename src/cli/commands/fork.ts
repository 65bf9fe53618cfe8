import { Refusal } from '../../errors/refusal.ts';
import { carry } from '../carry.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, IRREVERSIBLE_FLAGS } from '../flags.ts';
import { START_FLAGS, startOptions } from '../start-options.ts';

const { input, 'input-file': inputFile, provider, model, answers } = START_FLAGS;

export const command: AnyCommand = defineCommand({
  operands: ['RUN'],
  flags: {
    from: { value: 'NODE', help: 'Run this node and what lies below it, on the files as they were before it' },
    ...{ input, 'input-file': inputFile, provider, model, answers },
    ...IRREVERSIBLE_FLAGS,
    ...CLUSTER_FLAGS,
    'no-wait': START_FLAGS['no-wait'],
  },
  async run([run], flags, call): Promise<number> {
    const { from, rerun, 'assume-done': assumeDone } = flags;
    if (from === undefined) throw new Refusal('usage', `Say where the fork begins: tramline fork ${run} --from NODE`);
    const options = await startOptions([], flags);
    return carry(call, (runs) => runs.fork(run, { ...options, from, rerun, assumeDone }));
  },
});
