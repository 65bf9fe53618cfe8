// The activity that performs one effect in a run's checkout.

import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ABORTED, type Outcome, onlyReads } from '../../engine/effects.ts';
import type { NodeFact } from '../../engine/events.ts';
import { Failure } from '../../engine/failure.ts';
import { messageOf } from '../../errors/refusal.ts';
import { failedOutcome } from '../../runtime/perform.ts';
import { startEffect } from '../../runtime/start-effect.ts';
import { namesCheckpoints } from '../../runtime/workspace-settings.ts';
import {
  type Assignment,
  type Batch,
  type Entry,
  type Holder,
  isRepeatable,
  lostWorker,
  type Receipt,
} from '../protocol.ts';
import type { SharedFolder } from '../shared/folder.ts';
import type { Checkout, Checkouts } from './checkouts.ts';
import type { Contexts } from './contexts.ts';
import { Slots } from './slots.ts';
import type { Saving } from './working-tree.ts';

/** What a node streams in this time shares a file of the journal. */
const REPORT_MS = 250;

export interface Workplace {
  worker: string;
  shared: SharedFolder;
  checkouts: Checkouts;
  contexts: Contexts;
}

export class Performer {
  /** The effects that are running here or waiting for a slot. */
  busy = 0;
  draining = false;
  private readonly at: Workplace;
  private readonly slots: Slots;
  private readonly quitting = new AbortController();

  constructor(at: Workplace, concurrency: number) {
    this.at = at;
    this.slots = new Slots(concurrency);
  }

  /** Ends the nodes that are running, each as a lost attempt. */
  quit(): void {
    this.quitting.abort();
  }

  async perform(assignment: Assignment, cancelled: AbortSignal, placed: (holder: Holder) => void): Promise<Receipt> {
    const { worker, shared, checkouts, contexts } = this.at;
    const { launch, batch } = assignment;
    try {
      shared.requireRun(launch.run);
      if (batch) record(this.at, launch.run, batch);
    } catch {
      // The workflow then writes the journal with an activity that is retried, and whose failure is shown.
      return { type: 'unrecorded' };
    }
    const holder = checkouts.holder(assignment, !this.draining);
    if (!holder) return { type: 'declined' };
    if (holder.worker !== worker) return { type: 'elsewhere', holder };
    const checkout = checkouts.at(assignment, holder.epoch, contexts.recall(launch).manifest.repository);
    if (this.draining) {
      // Another worker may take over only once the work of the nodes still running here has been saved.
      while (checkout.users > 0 && !cancelled.aborted) await sleep(50);
      return { type: 'declined', holder };
    }
    const signal = AbortSignal.any([cancelled, this.quitting.signal]);
    placed(holder);
    this.busy++;
    checkout.users++;
    try {
      const outcome = await this.slots
        .run(() => this.run(assignment, checkout, signal), signal)
        .catch((error: unknown) => (signal.aborted ? ABORTED : failedOutcome(error)));
      const isLost = this.quitting.signal.aborted || !checkout.isOurs();
      if (isLost && isRepeatable(assignment.effect)) return { type: 'declined', holder };
      return { type: 'performed', holder, outcome: isLost ? lostWorker(worker) : outcome };
    } finally {
      this.busy--;
      checkout.users--;
    }
  }

  private async run(assignment: Assignment, checkout: Checkout, signal: AbortSignal): Promise<Outcome> {
    const { shared, checkouts, contexts } = this.at;
    const { launch, effect, lineage } = assignment;
    const { repository } = contexts.recall(launch).manifest;
    // A clone may be slow, and a cancel does not wait for it.
    await Promise.race([checkouts.prepare(checkout, assignment, repository), once(signal, 'abort')]);
    signal.throwIfAborted();
    // A project below the repository's root may have no committed file, and so no folder here.
    if (repository?.project) mkdirSync(join(checkout.tree.path, repository.project), { recursive: true });
    const context = await contexts.of(launch, checkout, effect);
    if (signal.aborted || !checkout.isOurs()) return ABORTED;

    let entries: Entry[] = [];
    const flush = (): void => {
      try {
        context.runSecrets.note(entries);
        if (entries.length > 0) shared.write(launch.run, { entries });
        entries = [];
      } catch {
        // They are kept for the next try. The engine decides on none of them, so they fail no node.
      }
    };
    const report = (fact: NodeFact): void => void entries.push({ ...fact, at: Date.now(), ...effect.key });
    const timer = setInterval(flush, REPORT_MS);
    const started = startEffect(context, effect, report);
    signal.addEventListener('abort', started.cancel);
    try {
      const outcome = await started.outcome;
      // The worker that records the outcome may not have this one's credentials.
      context.runSecrets.note(outcome);
      if (onlyReads(effect) || this.quitting.signal.aborted) return outcome;
      const keepsAll = repository !== undefined && namesCheckpoints(context.program);
      const changed = await this.save(checkout, { keepsAll, worktree: effect.workspace });
      for (const message of checkout.tree.notices.splice(0)) report({ type: 'node.notice', message });
      if (changed && !checkout.changed && lineage.length > 1) {
        const message = `This child has a checkout of its own, so its parent does not see its changes, unless its node has "worktree: true". They are in ${checkout.bundle}`;
        report({ type: 'node.notice', message });
      }
      if (changed) checkout.changed = true;
      return outcome;
    } finally {
      signal.removeEventListener('abort', started.cancel);
      clearInterval(timer);
      flush();
    }
  }

  private save({ tree, bundle, isOurs }: Checkout, what: Pick<Saving, 'keepsAll' | 'worktree'>): Promise<boolean> {
    return tree.save({ ...what, bundle, mayReplace: isOurs }).catch((error: unknown) => {
      throw new Failure(`It ran, but its working tree could not be saved to ${bundle}: ${messageOf(error)}`, 'fatal');
    });
  }
}

/** Writes a workflow's entries to the journal. */
export function record({ shared, checkouts, contexts }: Workplace, run: string, batch: Batch): void {
  for (const entry of batch.entries) {
    if (entry.type === 'run.resumed') checkouts.mark(run, entry.scope, undefined);
    if (entry.type === 'run.ended') checkouts.mark(run, entry.scope, entry.status);
  }
  contexts.secretsOf(run).note(batch.entries);
  shared.write(run, batch);
}
