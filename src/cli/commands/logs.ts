import type { Runs } from '../../app/api.ts';
import { findNode } from '../../app/find-node.ts';
import { writeJson } from '../../expression/json.ts';
import type { FeedEvent } from '../../record/record.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { drained, stdoutClosed, write } from '../output.ts';
import { feedPrinter } from '../show/feed.ts';
import { type NodePlace, showNodeLog } from '../show/node-log.ts';
import { inBatches } from '../watch.ts';

async function* feed(runs: Runs, run: string, follow: boolean, place?: NodePlace): AsyncGenerator<FeedEvent[]> {
  if (!follow) return yield* inBatches(runs.events(run, place));
  for await (const events of runs.follow(run, { signal: stdoutClosed }))
    yield place ? events.filter((e) => 'node' in e && e.node === place.node && e.scope === place.scope) : events;
}

export const command: AnyCommand = defineCommand({
  operands: ['RUN', '[NODE]'],
  flags: { follow: { help: 'Keep printing until the run has ended' }, ...CLUSTER_FLAGS },
  async run([run, node], flags, call): Promise<number> {
    const { runs } = await call.open();
    const { id } = await runs.progress(run);
    const place = node === undefined ? undefined : await findNode(runs, id, node);
    const batches = feed(runs, id, flags.follow ?? false, place);
    if (place && !call.json) return showNodeLog(runs, id, place, batches);

    const printer = feedPrinter(id, 'log');
    for await (const events of batches) {
      write(call.json ? events.map((event) => `${writeJson(event)}\n`).join('') : printer.show(events));
      await drained();
      if (stdoutClosed.aborted) break;
    }
    write(printer.flush());
    return 0;
  },
});
