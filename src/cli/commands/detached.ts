import { once } from 'node:events';
import type { RunHandle, Tramline } from '../../app/api.ts';
import { messageOf, Refusal } from '../../errors/refusal.ts';
import { cancellable } from '../carry.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import type { DetachReply, DetachRequest } from '../detach.ts';
import { openApi } from '../open.ts';

// The callback also takes the error of a parent that has gone, which is no reason to stop.
function reply(message: DetachReply): Promise<unknown> {
  return new Promise((sent) => process.send?.(message, undefined, undefined, sent));
}

/** The background half of `run --detach`. */
export const command: AnyCommand = defineCommand({
  operands: [],
  flags: {},
  async run(): Promise<number> {
    if (!process.send) throw new Refusal('usage', 'This command is internal. Use tramline run --detach.');
    const [{ target, options, flags }] = (await once(process, 'message')) as [DetachRequest];
    let tramline: Tramline | undefined;
    try {
      tramline = await openApi(flags);
      const { runs } = tramline;
      const work = async (handle: RunHandle): Promise<void> => {
        await reply({ started: { id: handle.id, warnings: handle.warnings, notices: handle.notices } });
        if (flags.temporal === undefined) await handle.settled({ wait: !flags['no-wait'] });
      };
      await cancellable(runs, () => runs.start(target, options), work);
      return 0;
    } catch (error) {
      const { kind, message, diagnostics } = error instanceof Refusal ? error : new Refusal('failed', messageOf(error));
      await reply({ refused: { kind, message, diagnostics } });
      return 1;
    } finally {
      await tramline?.close();
    }
  },
});
