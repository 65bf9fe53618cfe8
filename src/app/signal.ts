import { Refusal } from '../errors/refusal.ts';
import { startOf } from '../errors/shorten.ts';
import { writeJson } from '../expression/json.ts';
import { enclosingRuns } from '../runtime/context.ts';
import type { StoredRun } from '../store/store.ts';
import { FileValues } from '../store/values.ts';
import { didYouMean } from '../workflow/suggest.ts';
import { eventsOf } from '../workflow/units.ts';
import type { RunHandle, SignalOptions } from './api.ts';
import { type Core, handleOf, isOpen, lookAt, lookAtToGoOn, placeOf } from './core.ts';
import { requireCredentialsHere } from './credentials.ts';
import { refuseDeep } from './nesting.ts';
import { compileStored } from './stored-program.ts';

const LARGEST_PAYLOAD = 2 ** 20;
const LONGEST_ID = 500;

async function requireEvent(core: Core, run: StoredRun, event: string): Promise<void> {
  const events = eventsOf(await compileStored(placeOf(core, run), core.store.definition(run)));
  if (events.has(event)) return;
  const known = events.size > 0 ? `Its events are: ${[...events].join(', ')}.` : 'It waits for no events.';
  const subject = `No node of the run ${run.id} waits for the event "${startOf(event, 200)}".`;
  throw new Refusal('usage', `${subject}${didYouMean(event, events)} ${known}`);
}

function textOf(payload: SignalOptions['payload']): string | undefined {
  if (payload === undefined) return undefined;
  refuseDeep(payload, 'The payload');
  const text = writeJson(payload);
  const size = Buffer.byteLength(text);
  if (size <= LARGEST_PAYLOAD) return text;
  throw new Refusal('usage', `The payload is ${size} bytes, and the limit is 1 MiB. Send the path of a file instead.`);
}

export async function signal(
  core: Core,
  prefix: string,
  event: string,
  options: SignalOptions = {},
): Promise<RunHandle> {
  const { id } = options;
  const { store, backend } = core;
  if (id !== undefined && (id === '' || id.length > LONGEST_ID))
    throw new Refusal('usage', `A signal's id must have from 1 to ${LONGEST_ID} characters.`);
  const text = textOf(options.payload);
  const run = await lookAtToGoOn(core, prefix);
  const handle = handleOf(core, run, store.journal(run).lastSeq());
  if (isOpen(run)) {
    await requireEvent(core, run, event);
    await requireCredentialsHere(core, run, 'Send the signal from a shell, or to a server, that has it.');
    const payload = text === undefined ? undefined : new FileValues(store.folder(run.id)).write(text, true);
    // A node that signals its own run would wait for the run, which waits for the node.
    const isOwn = enclosingRuns(core.place.env).includes(run.id);
    if (await backend.signal(run, { event, payload, id }))
      return isOwn ? { ...handle, settled: async () => {} } : handle;
  }
  const { status } = await lookAt(core, run.id);
  // A sender that retries cannot know that its first try was what ended the run.
  if (id !== undefined && store.journal(run).hasSignal(id)) return handle;
  throw new Refusal('conflict', `The run ${run.id} has ended as ${status}, so it takes no signal.`);
}
