// The `webhook` trigger. The signature is a delivery's only credential.
import { createHmac, timingSafeEqual } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { WebhookVerificationError } from 'standardwebhooks';
import type { Core } from '../app/core.ts';
import { messageOf } from '../errors/refusal.ts';
import { parseJson } from '../expression/json.ts';
import { standardWebhook } from '../notify/signature.ts';
import type { Delivery, Receipt } from '../record/triggers.ts';
import type { Webhook } from '../workflow/triggers/types.ts';
import { ringBell } from '../workspace/bell.ts';
import { readHomeConfig } from '../workspace/config.ts';
import { digestOf } from '../workspace/files.ts';
import { resolveSecret } from '../workspace/named-secrets.ts';
import { arrive, identityOf, LONGEST_QUEUE, refreshRuns, shownKey } from './arrival.ts';
import { type Reading, readEvent } from './event.ts';
import { noteFailure } from './failure.ts';
import { followFiles } from './follow.ts';
import { Occasions } from './occasions.ts';
import { type StoredTrigger, TriggerTables } from './tables.ts';

/** Anybody can send a request, so none may start a secret's command, or add to the history, at will. */
const SECRET_KEPT_MS = 10_000;
const KEPT_REFUSALS = 100;
const REPEATED_REFUSAL_MS = 10_000;

const UNKNOWN: Receipt = { outcome: 'unknown', message: 'No webhook is enabled at this address.' };

const secrets = new WeakMap<object, Map<string, { value: Promise<string>; at: number }>>();

function secretOf({ backend, place }: Core, name: string): Promise<string> {
  const known = secrets.get(backend) ?? new Map();
  secrets.set(backend, known);
  if (!(Math.abs(Date.now() - known.get(name)?.at) < SECRET_KEPT_MS)) {
    const value = readHomeConfig(place).then((config) => resolveSecret(name, place, config));
    known.set(name, { value, at: Date.now() });
  }
  return known.get(name).value;
}

/** Why the signature is not good, if it is not. */
export function signatureProblem(
  verify: Webhook['verify'],
  secret: string,
  headers: Delivery['headers'],
  body: Uint8Array,
): string | undefined {
  if (verify === 'github') {
    const given = Buffer.from(headers['x-hub-signature-256'] ?? '');
    const expected = Buffer.from(`sha256=${createHmac('sha256', secret).update(body).digest('hex')}`);
    if (given.length === 0) return 'It has no X-Hub-Signature-256 header.';
    return given.length === expected.length && timingSafeEqual(given, expected) ? undefined : 'Its signature is wrong.';
  }
  try {
    standardWebhook(secret).verify(body, headers, { jsonParse: false });
    return undefined;
  } catch (error) {
    if (error instanceof WebhookVerificationError) return `Its signature is not valid: ${error.message.toLowerCase()}.`;
    throw error;
  }
}

function refuse(core: Core, trigger: StoredTrigger, key: string, receipt: Receipt): Receipt {
  const occasions = new Occasions(core.store.db, trigger.number);
  const [last] = occasions.history(1);
  if (last?.reason === receipt.message && Date.now() - Date.parse(last.at) < REPEATED_REFUSAL_MS) return receipt;
  core.store.db.transaction(() => {
    occasions.add({ key: shownKey(key), state: 'refused', reason: receipt.message });
    occasions.trim(KEPT_REFUSALS, 'unidentified');
  });
  return receipt;
}

function readDelivery({ spec }: StoredTrigger, id: string, headers: Delivery['headers'], body: Uint8Array): Reading {
  const event = parseJson(new TextDecoder().decode(body));
  if (event === undefined)
    return { key: id, state: 'refused', reason: 'The body is not JSON. Have the sender use application/json.' };
  if (headers['x-github-event'] === 'ping')
    return { key: id, state: 'filtered', reason: 'It is the ping with which GitHub tries a new webhook.' };
  return readEvent(spec, event, id);
}

function store(core: Core, trigger: StoredTrigger, id: string, reading: Reading): Receipt {
  const occasions = new Occasions(core.store.db, trigger.number);
  const identity = identityOf(trigger, reading.state, reading.state === 'queued' ? reading.key : id);
  if (occasions.has(identity)) return { outcome: 'repeated', message: 'This delivery has been stored before.' };
  if (reading.state === 'refused') return refuse(core, trigger, id, { outcome: 'unfit', message: reading.reason });
  if (reading.state === 'queued' && occasions.queued() >= LONGEST_QUEUE)
    return refuse(core, trigger, id, { outcome: 'full', message: 'The queue is full. Deliver it again later.' });
  arrive(core, trigger, { ...reading, identity });
  return { outcome: 'stored', message: 'The delivery is stored.' };
}

/** A body of 25 MiB takes long to parse, so it is read before the transaction, and again if the trigger has changed. */
function readAndStore(
  core: Core,
  known: StoredTrigger,
  id: string,
  read: (trigger: StoredTrigger) => Reading,
): Receipt {
  const { db } = core.store;
  const reading = read(known);
  const { trigger, wasBusy, receipt } = db.transaction(() => {
    const trigger = new TriggerTables(db).get(known.number);
    if (!trigger || !isDeepStrictEqual(trigger.spec, known.spec)) return { trigger };
    return { wasBusy: new Occasions(db, trigger.number).first(), receipt: store(core, trigger, id, reading) };
  });
  if (!receipt) return trigger ? readAndStore(core, trigger, id, read) : UNKNOWN;
  // A queue that was not empty is being worked through, or waits for something else.
  if (receipt.outcome === 'stored' && !wasBusy) ringBell(core.place.home);
  return receipt;
}

export async function receive(core: Core, { workflow, name, headers, body: read }: Delivery): Promise<Receipt> {
  const tables = new TriggerTables(core.store.db);
  await followFiles(core, workflow);
  const trigger = tables.named(workflow, name).find(({ spec }) => spec.on.kind === 'webhook');
  const on = trigger?.spec.on;
  if (!trigger || on?.kind !== 'webhook') return UNKNOWN;
  const body = await read();
  const id = headers[on.verify === 'github' ? 'x-github-delivery' : 'webhook-id'] || digestOf(body);
  try {
    const problem = signatureProblem(on.verify, await secretOf(core, on.secret), headers, body);
    if (trigger.errors.source) tables.setError(trigger.number, 'source', undefined);
    if (problem) return refuse(core, trigger, id, { outcome: 'unsigned', message: problem });
  } catch (error) {
    await noteFailure(core, trigger, 'source', messageOf(error));
    return { outcome: 'unavailable', message: 'The signature cannot be checked now. See: tramline triggers' };
  }
  await refreshRuns(core, trigger);
  return readAndStore(core, trigger, id, (current) => readDelivery(current, id, headers, body));
}
