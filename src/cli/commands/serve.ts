import { listen } from '../../server/listen.ts';
import { startService } from '../../service/service.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { print, printError } from '../output.ts';
import { LISTEN_FLAGS, whereOf } from '../serve-flags.ts';
import { clean } from '../show/text.ts';

/** Docker waits ten seconds after SIGTERM before it kills. */
const GRACE_MS = 5000;

/** The same signal a second time finds no listener, and ends the process at once. */
function stopSignal(): Promise<unknown> {
  return new Promise((stop) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.once(signal, stop);
  });
}

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: {
    ...LISTEN_FLAGS,
    ...CLUSTER_FLAGS,
  },
  async run(_operands, flags, call): Promise<number> {
    const where = whereOf(flags);
    const tramline = await call.open();
    const { url, publicUrl, token, close } = await listen(tramline, where);
    const stopped = stopSignal();
    const stopService = startService(tramline, (problem) => printError([`warning: ${clean(problem)}`]));
    print(
      call.json
        ? [JSON.stringify({ url, token, publicUrl })]
        : [
            `Serving ${tramline.project}. This link signs your browser in:`,
            '',
            `  ${url}/?token=${token}`,
            '',
            ...(publicUrl ? [`It also answers as ${publicUrl}. To sign a phone in there: tramline login`, ''] : []),
            'Whoever has the link can run commands as you. Ctrl-C stops the server and interrupts the runs that it is carrying.',
          ],
    );
    const hasGrace = (await stopped) === 'SIGTERM';
    await Promise.all([close(), stopService(), hasGrace && tramline.runs.windDown(GRACE_MS)]);
    return 0;
  },
});
