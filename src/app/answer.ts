// Answers to what a run has asked: a person's at a gate, and a host agent's result for a step.

import type { Choice, GateAnswer } from '../engine/effects.ts';
import { addressOf } from '../engine/scope.ts';
import { isByPerson } from '../engine/via.ts';
import { choiceOf } from '../engine/waits/choice.ts';
import { Refusal } from '../errors/refusal.ts';
import { isContainer, isObject, parseJson } from '../expression/evaluate.ts';
import { rounded } from '../expression/json.ts';
import type { Json, JsonObject } from '../expression/types.ts';
import { enclosingRuns } from '../runtime/context.ts';
import { type Ask, hasRunOut } from '../store/journal.ts';
import type { StoredRun } from '../store/store.ts';
import { FileValues } from '../store/values.ts';
import { readConfig } from '../workspace/config.ts';
import { digestOf } from '../workspace/files.ts';
import { mergeFloors } from '../workspace/floor.ts';
import type { Floor } from '../workspace/types.ts';
import type { AnswerOptions, RunHandle } from './api.ts';
import type { GivenAnswer } from './backend.ts';
import { type Core, handleOf, isOpen, lookAt, lookAtToGoOn, placeOf } from './core.ts';
import { refuseDeep } from './nesting.ts';
import { Display } from './show-value.ts';

type Gate = Extract<Ask, { type: 'gate.opened' }>;

/** The same for the same data, whatever the order of its keys. */
function digestOfData(data: Json): string {
  const sorted = (_: string, value: Json): Json =>
    isContainer(value) && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return digestOf(JSON.stringify(data, sorted));
}

function tooLate(run: StoredRun, ask: Ask): Refusal {
  const goesOn = ask.type === 'gate.opened' && ask.ask?.default !== undefined;
  const next = goesOn ? 'It takes its default.' : `To be asked again: tramline resume ${run.id}`;
  return new Refusal('conflict', `"${ask.node}" has timed out, so the answer came too late. ${next}`);
}

/** The question that a ticket names if it is open, or nothing if this very answer has been given to it before. */
function openAsk({ store }: Core, run: StoredRun, ticket: string, ...digests: string[]): Ask | undefined {
  const ask = store.journal(run).ask(ticket);
  if (!ask)
    throw new Refusal(
      'not-found',
      `The run ${run.id} has no ticket "${ticket.slice(0, 200)}". Use the ticket of a step or gate that is open.`,
    );
  if (ask.digest !== null && digests.includes(ask.digest)) return undefined;
  if (ask.digest === null && hasRunOut(ask.event)) throw tooLate(run, ask.event);
  if (ask.open) return ask.event;
  const what = ask.digest === null ? 'was withdrawn' : 'has already had a different answer, which stands';
  throw new Refusal('conflict', `"${ask.event.node}" ${what}. Go on from the run's current state.`);
}

function chooseGate({ store }: Core, run: StoredRun, node: string | undefined): Gate {
  const all = store
    .journal(run)
    .openWaits()
    .filter((ask): ask is Gate => ask.type === 'gate.opened');
  const inTime = all.filter((gate) => !hasRunOut(gate));
  const gates = node === undefined && inTime.length > 0 ? inTime : all;
  const names = gates.map((gate) => gate.scope + gate.node).join(', ');
  if (gates.length === 0)
    throw new Refusal(
      'conflict',
      `The run ${run.id} ${isOpen(run) ? 'is not waiting for an approval' : `has ended as ${run.status}`}.`,
    );
  const exact = gates.filter((gate) => gate.scope + gate.node === node || addressOf(gate.scope, gate.node) === node);
  const byId = gates.filter((gate) => node === undefined || gate.node === node);
  // A member of a group is `<group>__<id>`, and a person knows it by the id in its file.
  const byMemberId = gates.filter((gate) => gate.node.endsWith(`__${node}`));
  const [gate, other] = [exact, byId].find((found) => found.length > 0) ?? byMemberId;
  if (!gate) throw new Refusal('not-found', `"${node}" is not waiting for an approval. These are: ${names}.`);
  if (other) throw new Refusal('usage', `Several approvals are open. Name one of them: ${names}.`);
  if (hasRunOut(gate)) throw tooLate(run, gate);
  return gate;
}

/** Nothing but a plain yes or no decides an approval, and nothing that answers a question is one. */
function decisionOf(
  core: Core,
  run: StoredRun,
  { node, ask }: Gate,
  { approved, choose = [] }: AnswerOptions,
): Pick<GateAnswer, 'type' | 'approved'> | Pick<Choice, 'type' | 'chosen'> {
  if (!ask && typeof approved === 'boolean' && choose.length === 0) return { type: 'gate', approved };
  const chosen = ask
    ? choiceOf(ask, { approved, choose })
    : `is an approval. Use "tramline approve ${run.id}" or "tramline reject ${run.id}".`;
  if (typeof chosen !== 'string') return { type: 'choice', chosen };
  throw new Refusal('usage', `"${node}" ${new Display(core, run).mask(chosen)} It is still open.`);
}

/** A floor that is in force here joins the run's for good. */
async function floorHere(core: Core, run: StoredRun): Promise<Floor> {
  return mergeFloors(run.setup.floor, (await readConfig(placeOf(core, run))).floor);
}

async function give(core: Core, run: StoredRun, answer: GivenAnswer): Promise<void> {
  // Another answer may have got there first. If it was this same one, sent twice, there is nothing to refuse.
  if (await core.backend.answer(run, answer)) return;
  // Only a cluster's clock, being ahead of this one, leaves a refused question looking open.
  if (openAsk(core, run, answer.ask.ticket, answer.digest) && 'until' in answer.ask) throw tooLate(run, answer.ask);
}

/** An approval whose text does not fit the gate's schema would fail the run, so it is refused. */
async function checkComment({ node, schema }: Gate, message = ''): Promise<void> {
  if (!schema) return;
  const { schemaMismatch } = await import('../runtime/performers/schema.ts');
  const data = parseJson(message);
  const mismatch =
    data === undefined ? `It must be JSON that fits ${JSON.stringify(schema)}.` : schemaMismatch(data, schema);
  if (mismatch) throw new Refusal('usage', `"${node}" needs another comment, and is still open. ${mismatch}`);
}

export async function answer(core: Core, prefix: string, options: AnswerOptions): Promise<RunHandle> {
  const { approved, choose = [], node, ticket, via = 'api', by } = options;
  const run = await lookAtToGoOn(core, prefix);
  const handle = handleOf(core, run, core.store.journal(run).lastSeq());
  if (enclosingRuns(core.place.env).includes(run.id)) {
    throw new Refusal(
      'forbidden',
      `This process was started by the run ${run.id}, so it cannot answer that run's approvals.`,
    );
  }
  const { comments = [] } = options;
  const message = options.message?.trim() ? options.message : undefined;
  // Without a ticket, two answers are two people's, and only one of them may be told that it counted.
  const digest = digestOfData([
    approved ?? choose,
    message ?? null,
    ticket ?? `${process.pid} ${performance.now()}`,
    ...comments.map((comment) => ({ ...comment })),
  ]);
  const gate = ticket === undefined ? chooseGate(core, run, node) : openAsk(core, run, ticket, digest);
  if (!gate) return handle;
  if (gate.type !== 'gate.opened') throw new Refusal('usage', `"${gate.node}" is a step, not a gate. Send its result.`);
  const decided = decisionOf(core, run, gate, options);
  const floor = await floorHere(core, run);
  // Nothing irreversible runs in a trial, so its case may stand in for the person whom the file asks for.
  if (((gate.viaPerson && !run.setup.trial) || floor.via === 'person') && !isByPerson(via)) {
    throw new Refusal(
      'forbidden',
      `"${gate.node}" takes an answer only from a person, and is still open. They can type "tramline ${gate.ask ? 'answer' : 'approve'} ${run.id}" in a terminal, or use the browser (tramline serve).`,
    );
  }
  const goesOn = approved || gate.onReject !== 'cancel';
  const advice = 'Answer from a shell, or a server, that has it. The question is still open.';
  if (goesOn && run.setup.kept) await (await import('./credentials.ts')).requireCredentialsHere(core, run, advice);
  const whole =
    comments.length > 0
      ? await (await import('./line-comments.ts')).withComments(core, run, gate.ticket, message, comments)
      : message;
  if (approved) await checkComment(gate, whole);
  const text = whole === undefined ? undefined : new FileValues(core.store.folder(run.id)).write(whole);
  await give(core, run, { ask: gate, outcome: { ...decided, text, via, by }, digest, floor });
  return handle;
}

export async function submit(core: Core, prefix: string, ticket: string, given: Json, by?: string): Promise<RunHandle> {
  const run = await lookAtToGoOn(core, prefix);
  const handle = handleOf(core, run, core.store.journal(run).lastSeq());
  const result = (typeof given === 'string' ? parseJson(given) : undefined) ?? given ?? null;
  const opened = core.store.journal(run).ask(ticket)?.event;
  const { approved, choose, summary } = isObject(result) ? result : ({} as JsonObject);
  if (opened?.type === 'gate.opened' && (typeof approved === 'boolean' || (opened.ask && isObject(result)))) {
    return answer(core, run.id, {
      ticket,
      approved: typeof approved === 'boolean' ? approved : undefined,
      choose: [choose ?? []].flat().map(String),
      message: typeof summary === 'string' ? summary : undefined,
      via: 'host',
      by,
    });
  }
  refuseDeep(result, 'The result');
  // `digestOf` rounds a long number, so its text goes in too. Release 0.1.0 stored the digest of the result alone.
  const digest = digestOfData([result, rounded(result, String)]);
  const step = openAsk(core, run, ticket, digest, digestOfData(result));
  if (!step) return handle;
  if (step.type !== 'step.offered')
    throw new Refusal(
      'usage',
      `"${step.node}" is a gate, and is still open. Ask the user, then send ${step.ask ? '{"choose": [ids], "summary": "their text"}' : '{"approved": true or false}'}.`,
    );
  const { hostOutcome } = await import('../runtime/performers/host-result.ts');
  const outcome = hostOutcome(result, step.offer.expects, new FileValues(core.store.folder(run.id)));
  await give(core, run, { ask: step, outcome, digest, floor: await floorHere(core, run) });
  // The engine counts a mismatch, offers the step again under the same ticket, and fails it at the third.
  if (outcome.type === 'turn' && outcome.mismatch)
    throw new Refusal('usage', `The result was not accepted. ${outcome.mismatch}`);
  return handle;
}

export async function cancel(core: Core, prefix: string, reason = 'The run was cancelled.'): Promise<void> {
  const found = await lookAt(core, prefix);
  // An interrupted run has ended already, but the service would resume it.
  if (found.setup.autoResume && !isOpen(found)) core.store.forgoRecovery(found);
  const run = core.store.reread(found);
  if (!isOpen(run)) return;
  await core.backend.stop(run, { ending: { status: 'cancelled', error: reason }, mode: 'cancel' });
  await core.backend.settled(run);
}
