import { answer } from '../answer.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CARRY_FLAGS } from '../flags.ts';

export const command: AnyCommand = defineCommand({
  operands: ['RUN', '[NODE]'],
  flags: {
    choose: { value: 'ID', repeatable: true, help: 'An option to choose' },
    message: { value: 'TEXT', help: 'The text of the answer' },
    ...CARRY_FLAGS,
  },
  run: ([run, node], { choose, message }, call): Promise<number> => answer(run, { node, choose, message }, call),
});
