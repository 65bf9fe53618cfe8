// A worker sends the notifications of the events that it records, through the outbox in its own mirror.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Core, coreOver } from '../../app/core.ts';
import { messageOf } from '../../errors/refusal.ts';
import { enqueue, mayNotify, sendNow, subjectOf } from '../../notify/queue.ts';
import { sendDue } from '../../notify/send.ts';
import type { Place } from '../../workspace/types.ts';
import { TemporalBackend } from '../client/backend.ts';
import type { Batch } from '../protocol.ts';
import type { ClusterSettings } from '../settings.ts';
import { isEvent } from '../shared/folder.ts';

const LOOK_MS = 2000;

const warn = (problem: string): void => void process.stderr.write(`warning: ${problem}\n`);

export class Notifier {
  private readonly place: Place;
  private readonly settings: ClusterSettings;
  /** Each run's latest attempt, so that its notifications go in order. */
  private readonly sending = new Map<string, Promise<void>>();
  private opened?: { backend: TemporalBackend; core: Core };

  constructor(place: Place, settings: ClusterSettings) {
    this.place = place;
    this.settings = settings;
  }

  /** A worker whose home has no `notify` keeps no mirror. */
  private open(): Notifier['opened'] {
    if (!this.opened && mayNotify(this.place)) {
      const backend = new TemporalBackend(this.place, this.settings);
      this.opened = { backend, core: coreOver(backend, this.place) };
    }
    return this.opened;
  }

  /** Call it before the activity ends. If the worker dies first, Temporal gives the batch to another, with the same keys. */
  recorded(run: string, { writer, from, entries }: Batch): void {
    const subjects = entries.flatMap((entry, index) => {
      const subject = isEvent(entry) && subjectOf(run, entry);
      return subject ? { subject, key: `${run} ${writer} ${from + index}` } : [];
    });
    try {
      const opened = subjects.length > 0 && this.open();
      if (!opened) return;
      opened.backend.mirror.catchUp(run);
      const ids = enqueue(opened.core, subjects);
      const sent = (this.sending.get(run) ?? Promise.resolve()).then(async () => {
        await sendNow(opened.core, ids);
        if (this.sending.get(run) === sent) this.sending.delete(run);
      });
      this.sending.set(run, sent);
    } catch (error) {
      warn(`A notification about the run ${run} could not be stored: ${messageOf(error)}`);
    }
  }

  /** Retries for as long as the worker lives, since its machine may have no `serve`. */
  async keepRetrying(): Promise<void> {
    for (;;) {
      await sleep(LOOK_MS, undefined, { ref: false });
      try {
        const core = this.open()?.core;
        if (core) for (const problem of (await sendDue(core)).problems) warn(problem);
      } catch {
        // The next event that is recorded reports the same fault.
      }
    }
  }

  /** Resolves once the first attempts have ended. */
  async idle(): Promise<void> {
    await Promise.all(this.sending.values());
  }
}
