// Takes a run of an evaluation as far as it can go, with its case standing in for people and for other systems.
import { setTimeout as sleep } from 'node:timers/promises';
import { answer } from '../app/answer.ts';
import { type Core, findRun, lookAt } from '../app/core.ts';
import { resume } from '../app/resume.ts';
import { signal as send } from '../app/signal.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Case } from '../insight/test/cases.ts';
import { Lists } from '../insight/test/stand-ins.ts';
import { namesAt } from '../runtime/stand-ins/names.ts';
import type { StoredRun } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';

/** A run that would sleep for longer than this in all is graded as paused. */
const PATIENCE_MS = 600_000;

interface Script {
  given: Case;
  program: Program;
}

/** Gives the first open wait what the case has for it. The lists are walked from the start, so a kill loses no place. */
async function respond(core: Core, run: StoredRun, { given, program }: Script, tried: Set<string>): Promise<boolean> {
  const journal = core.store.journal(run);
  const lists = new Lists();
  const open = new Set(journal.openWaits().map(({ ticket }) => ticket));
  const isFirstTry = (ticket: string): boolean => open.has(ticket) && !tried.has(ticket) && !!tried.add(ticket);
  for (const event of [...journal.events()]) {
    if (event.type === 'gate.opened') {
      const { verdict = 'wait', choose, text } = lists.take(given.approvals, namesAt(program, event)) ?? {};
      if (verdict === 'wait' || !isFirstTry(event.ticket)) continue;
      const approved = verdict === 'answer' ? undefined : verdict === 'approve';
      await answer(core, run.id, { ticket: event.ticket, approved, choose, message: text, by: 'the evaluation' });
      return true;
    }
    if (event.type === 'wait.opened' && event.event !== undefined) {
      const payload = lists.take(given.signals, namesAt(program, event));
      if (payload === undefined || !isFirstTry(event.ticket)) continue;
      await send(core, run.id, event.event, { payload, id: event.ticket });
      return true;
    }
  }
  return false;
}

/** A node that was cut short starts again from the files that it first had, if the run has checkpoints. */
async function resumeIfInterrupted(core: Core, id: string): Promise<void> {
  const root = core.store.journal(await lookAt(core, id)).scope('');
  if (root?.interruption) await resume(core, id, { restore: root.checkpoints });
}

function unlessAborted(work: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
  });
}

/** Gives the reason if an answer of the case was refused. It throws if this process is closing. */
export async function carry(core: Core, id: string, signal: AbortSignal, script?: Script): Promise<string | undefined> {
  const { store, backend } = core;
  const tried = new Set<string>();
  let patience = PATIENCE_MS;
  await resumeIfInterrupted(core, id);
  for (;;) {
    await unlessAborted(backend.settled(findRun(core, id)), signal);
    const run = findRun(core, id);
    if (store.journal(run).scope('')?.interruption) throw new Refusal('failed', `The run ${id} was interrupted.`);
    if (run.status !== 'paused') return undefined;
    try {
      if (script && (await respond(core, run, script, tried))) continue;
    } catch (error) {
      if (error instanceof Refusal && error.kind === 'usage') return error.message;
      if (!(error instanceof Refusal && error.kind === 'conflict')) throw error;
      // The wait's time ran out first.
      continue;
    }
    const left = Math.max(1, (store.alarms.of(run.number) ?? Number.POSITIVE_INFINITY) - Date.now());
    patience -= left;
    if (patience < 0) return undefined;
    await sleep(left, undefined, { signal });
    await backend.wake(run);
  }
}
