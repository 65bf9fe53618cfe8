import { Refusal } from '../../errors/refusal.ts';
import { parseJson } from '../../expression/json.ts';
import { carry } from '../carry.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CARRY_FLAGS } from '../flags.ts';
import { print, printJson } from '../output.ts';
import { oneLine } from '../show/text.ts';

export const command: AnyCommand = defineCommand({
  operands: ['WORKFLOW', 'NAME'],
  flags: { event: { value: 'JSON', help: 'The polled item, or the body of the delivery' }, ...CARRY_FLAGS },
  async run([target, name], flags, call): Promise<number> {
    const event = flags.event === undefined ? undefined : parseJson(flags.event);
    if (flags.event !== undefined && event === undefined)
      throw new Refusal('usage', `--event takes JSON, such as '{"number": 7}', not: ${oneLine(flags.event, 80)}`);
    const { occasion, handles } = await (await call.open()).triggers.fire(target, name, event);
    const [started] = occasion.state === 'started' ? handles : [];
    if (started) return carry(call, async () => started);
    await Promise.all(handles.map((handle) => handle.settled({ wait: false })));
    if (call.json) return printJson(occasion);
    const queued = occasion.state === 'queued' ? ' The service starts it in its turn.' : '';
    return print([`No run was started: it is ${occasion.state}. ${oneLine(occasion.reason ?? '')}${queued}`]);
  },
});
