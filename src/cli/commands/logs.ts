import type { Runs } from '../../app/api.ts';
import { Refusal } from '../../errors/refusal.ts';
import type { FeedEvent } from '../../record/record.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS } from '../flags.ts';
import { drained, stdoutClosed, write } from '../output.ts';
import { feedPrinter } from '../show/feed.ts';
import { type NodePlace, showNodeLog } from '../show/node-log.ts';
import { inBatches } from '../watch.ts';

const NAMES_SHOWN = 30;

/** Finds a node by its id or a step by its name. Inside a child, either follows the child's scope. */
async function findNode(runs: Runs, run: string, written: string): Promise<NodePlace> {
  const { outline } = await runs.record(run);
  const match = outline.find(({ id }) => id === written) ?? outline.find(({ name }) => name === written);
  if (match) return { scope: '', node: match.id };

  const scope = written.slice(0, written.lastIndexOf('/') + 1);
  const nodes = scope ? (await runs.record(run, scope)).outline : outline;
  const inner = nodes.find(({ id, name }) => [id, name].includes(written.slice(scope.length)));
  if (inner) return { scope, node: inner.id };
  const names = nodes.slice(0, NAMES_SHOWN).map(({ id }) => scope + id);
  const more = nodes.length > NAMES_SHOWN ? ` and ${nodes.length - NAMES_SHOWN} more` : '';
  throw new Refusal('not-found', `Run ${run} has no node "${written}". It has ${names.join(', ')}${more}.`);
}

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
      write(call.json ? events.map((event) => `${JSON.stringify(event)}\n`).join('') : printer.show(events));
      await drained();
      if (stdoutClosed.aborted) break;
    }
    write(printer.flush());
    return 0;
  },
});
