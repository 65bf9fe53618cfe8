import { answer } from '../answer.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CARRY_FLAGS } from '../flags.ts';

export const command: AnyCommand = defineCommand({
  operands: ['RUN', 'NODE', 'TEXT...'],
  flags: { ...CARRY_FLAGS },
  run: ([run, node, words], _flags, call): Promise<number> =>
    answer(run, { approved: true, node, message: words.join(' ') }, call),
});
