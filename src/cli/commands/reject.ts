import { answer } from '../answer.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CARRY_FLAGS } from '../flags.ts';

export const command: AnyCommand = defineCommand({
  operands: ['RUN', '[NODE]'],
  flags: { message: { value: 'TEXT', help: 'The reason, which rework reads as $REJECTION_REASON' }, ...CARRY_FLAGS },
  run: ([run, node], { message }, call): Promise<number> => answer(run, { approved: false, node, message }, call),
});
