import type { RunHandle, Runs } from '../app/api.ts';
import { messageOf } from '../errors/refusal.ts';
import type { RunRecord, RunStatus } from '../record/record.ts';
import type { Call } from './command.ts';
import { surviveHangUp } from './hang-up.ts';
import { keepHeapSmall } from './heap.ts';
import { drained, print, printError, printJson, write } from './output.ts';
import { feedPrinter } from './show/feed.ts';
import { summary } from './show/summary.ts';
import { clean } from './show/text.ts';
import { canDraw } from './terminal.ts';
import { watch } from './watch.ts';

// A run that is still `running` once it has settled waits for a host agent, which to a script is a pause.
const EXIT_CODES: Record<RunStatus, number> = { succeeded: 0, failed: 1, cancelled: 1, paused: 3, running: 3 };

/** `npx` and `timeout` pass on a signal that the whole group was sent too, so one request can arrive twice. */
const ECHO_MS = 500;

export async function showWarnings({ warnings, notices }: Pick<RunHandle, 'warnings' | 'notices'>): Promise<void> {
  if (warnings.length > 0) printError((await import('./show/diagnostics.ts')).diagnosticLines(warnings));
  printError(notices.map((notice) => `note: ${clean(notice)}`));
}

/**
 * Runs `work` on the run that `begin` moves, with SIGINT and SIGTERM cancelling it. A second signal does not wait.
 * SIGTERM, which a machine sends as it shuts down, leaves a sleeping run asleep.
 */
export async function cancellable(
  runs: Runs,
  begin: () => Promise<RunHandle>,
  work: (handle: RunHandle) => Promise<void>,
): Promise<RunHandle> {
  let cancelling: Promise<void> | undefined;
  let signalledAt = 0;
  let leave = (): void => {};
  const left = new Promise<void>((resolve) => {
    leave = resolve;
  });
  const onSignal = (signal: NodeJS.Signals): void => {
    if (cancelling && Date.now() - signalledAt < ECHO_MS) return;
    if (cancelling) process.exit(1);
    signalledAt = Date.now();
    const reason = signal === 'SIGINT' ? 'Cancelled with Ctrl-C.' : `Cancelled by ${signal}.`;
    cancelling = begun
      .then(
        async ({ id }) => {
          const { status, sleeping } = await runs.progress(id);
          if (signal === 'SIGTERM' && status === 'paused' && sleeping.length > 0) leave();
          else await runs.cancel(id, reason);
        },
        () => {},
      )
      .catch((error: unknown) => printError([`error: The run could not be cancelled: ${clean(messageOf(error))}`]));
  };
  surviveHangUp();
  process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
  const begun = begin();
  try {
    const handle = await begun;
    await work({ ...handle, settled: (options) => Promise.race([handle.settled(options), left]) });
    await cancelling;
    return handle;
  } finally {
    process.off('SIGINT', onSignal).off('SIGTERM', onSignal);
  }
}

async function watchPlain(runs: Runs, handle: RunHandle, wait: boolean): Promise<void> {
  const printer = feedPrinter(handle.id, 'progress');
  await watch(runs, handle, handle.settled({ wait }), (events) => {
    write(printer.show(events));
    return drained();
  });
  write(printer.flush());
}

export async function summaryWithFiles(runs: Runs, record: RunRecord): Promise<string[]> {
  return summary(record, record.checkpoints && (await (await import('./show/files.ts')).fileLines(runs, record)));
}

/** Starts or moves a run, shows it until it has ended or paused, and gives the exit code. */
export async function carry(call: Call, begin: (runs: Runs) => Promise<RunHandle>, shown = true): Promise<number> {
  const { runs } = await call.open();
  const { id } = await cancellable(
    runs,
    () => begin(runs),
    async (handle) => {
      keepHeapSmall();
      await showWarnings(handle);
      if (call.json || !shown) await handle.settled({ wait: call.wait });
      else if (canDraw()) await (await import('./live/session.ts')).watchLive(runs, handle, call.wait);
      else await watchPlain(runs, handle, call.wait);
    },
  );
  const record = await runs.record(id);
  if (call.json) printJson(record);
  else print(['', ...(await summaryWithFiles(runs, record))]);
  return EXIT_CODES[record.status];
}
