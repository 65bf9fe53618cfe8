import type { OutputQuery, Runs } from '../../app/api.ts';
import type { FeedEvent } from '../../record/record.ts';
import { drained, printError, stdoutClosed, write } from '../output.ts';
import { feedPrinter } from './feed.ts';
import { clean } from './text.ts';

const WINDOW_BYTES = 1024 * 1024;

export interface NodePlace {
  scope: string;
  node: string;
}

/** A terminal is given text that cannot steer it. A file or a pipe is given the bytes as they were. */
async function readWindow(runs: Runs, run: string, query: OutputQuery): Promise<{ data: Uint8Array; next: number }> {
  const encoding = process.stdout.isTTY ? 'utf8' : 'base64';
  const { text, next } = await runs.output(run, { ...query, encoding });
  return { data: Buffer.from(process.stdout.isTTY ? clean(text) : text, encoding), next };
}

/** Prints all that a node streamed on stdout, so that it can be saved or piped, and its other events on stderr. */
export async function showNodeLog(
  runs: Runs,
  run: string,
  place: NodePlace,
  batches: AsyncIterable<FeedEvent[]>,
): Promise<number> {
  const printer = feedPrinter(run, 'log');
  // The feed leaves out the middle of a burst, so it only says how far to read.
  let cursor = { visit: 0, printed: 0, announced: 0 };
  let midLine = false;

  async function printUpTo(end: number): Promise<void> {
    while (cursor.printed < end && !stdoutClosed.aborted) {
      const length = Math.min(WINDOW_BYTES, end - cursor.printed);
      const { data, next } = await readWindow(runs, run, {
        ...place,
        visit: cursor.visit,
        offset: cursor.printed,
        length,
      });
      if (next <= cursor.printed) return;
      cursor.printed = next;
      midLine = data.at(-1) !== 0x0a;
      write(data);
      await drained();
    }
  }

  for await (const events of batches) {
    for (const event of events) {
      if (!('node' in event)) continue;
      if (event.visit !== cursor.visit) {
        await printUpTo(cursor.announced);
        cursor = { visit: event.visit, printed: 0, announced: 0 };
      }
      if (event.type === 'node.output') {
        cursor.announced += (event.omittedBytes ?? 0) + Buffer.byteLength(event.text);
        continue;
      }
      await printUpTo(event.type === 'node.ended' && cursor.announced > 0 ? Number.MAX_SAFE_INTEGER : cursor.announced);
      printError([(midLine ? '\n' : '') + printer.show([event]).trimEnd()]);
      midLine = false;
    }
    await printUpTo(cursor.announced);
    if (stdoutClosed.aborted) break;
  }
  // Masking shortens the feed's text, so a node that is still running may have printed more than was counted.
  if (cursor.announced > 0) await printUpTo(Number.MAX_SAFE_INTEGER);
  return 0;
}
