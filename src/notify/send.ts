// Sending what is in the outbox to the targets that are configured now. Each notification arrives at least once.
import { linkOrigin } from '../access/address.ts';
import type { Core } from '../app/core.ts';
import { messageOf } from '../errors/refusal.ts';
import type { RunRecord } from '../record/record.ts';
import { mask } from '../runtime/secrets.ts';
import { Outbox, type OutboxRow } from '../store/outbox.ts';
import { ringBell } from '../workspace/bell.ts';
import { readHomeConfig } from '../workspace/config.ts';
import { messageFor, type RecordReader, recordReader, runOf } from './message.ts';
import { type Target, targetsOf } from './targets.ts';
import type { Failure, Notification } from './types.ts';

const KEPT_MS = 86_400_000;
const FIRST_WAIT_MS = 2000;

type Row = OutboxRow<Notification>;

const isFor = ({ body }: Row, { on, digest }: Target): boolean =>
  on.includes(body.subject.event) && !body.done.includes(digest);

/** One attempt at some rows that this process holds. The targets go side by side, and each takes its rows in order. */
class Attempt {
  readonly problems = new Set<string>();
  private readonly core: Core;
  private readonly outbox: Outbox<Notification>;
  private readonly recordOf: RecordReader;
  /** The rows that are still held, with the longest wait that a target has asked for. */
  private readonly held = new Map<Row, number>();

  constructor(core: Core, ids: string[]) {
    this.core = core;
    this.outbox = new Outbox(core.store.db);
    this.recordOf = recordReader(core);
    for (const row of ids.flatMap((id) => this.outbox.get(id) ?? [])) this.held.set(row, 0);
  }

  async run(): Promise<void> {
    try {
      this.dropOld();
      const config = await readHomeConfig(this.core.place);
      const targets = targetsOf(this.core, config);
      for (const row of this.held.keys()) this.prepare(row, targets);
      const origin = linkOrigin(this.core.place, config);
      await Promise.all(targets.map((target) => this.sendTo(target, targets, origin)));
    } catch (error) {
      this.problems.add(`A notification was not sent: ${messageOf(error)}`);
    }
    if (this.held.size === 0) return;
    this.core.store.db.transaction(() => {
      this.outbox.removeOlderThan(Date.now() - 2 * KEPT_MS);
      for (const [row, asked] of this.held)
        this.outbox.retryLater(row, Math.max(asked, FIRST_WAIT_MS * 2 ** row.attempts));
    });
    ringBell(this.core.place.home);
  }

  private drop(row: Row): void {
    this.outbox.remove(row.id);
    this.held.delete(row);
  }

  private dropOld(): void {
    for (const row of this.held.keys()) {
      if (Date.now() - row.created <= KEPT_MS) continue;
      const { subject } = row.body;
      const about = 'run' in subject ? `the run ${subject.run}` : `the trigger ${subject.trigger.name}`;
      this.problems.add(`A notification about ${about} was given up: it could not be sent for a day.`);
      this.drop(row);
    }
  }

  private prepare(row: Row, targets: Target[]): void {
    const isWanted = targets.some((target) => isFor(row, target));
    if (isWanted) row.body.message ??= messageFor(this.core, row.body.subject, this.recordOf);
    if (!isWanted || !row.body.message) this.drop(row);
  }

  private async sendTo(target: Target, all: Target[], origin: string): Promise<void> {
    const rows = [...this.held.keys()].filter((row) => isFor(row, target));
    if (rows.length === 0) return;
    try {
      const send = await target.open();
      for (const row of rows) {
        const { message, subject, done } = row.body;
        if (!message) continue;
        const record = (): RunRecord | undefined => {
          const run = runOf(this.core, subject);
          return run && this.recordOf(run).whole;
        };
        const failure = await send({ ...message, id: row.id, link: origin + message.path }, record);
        if (failure) this.report(target, failure);
        if (!failure || failure.retry === 'never') {
          done.push(target.digest);
          if (all.some((other) => isFor(row, other))) this.outbox.save(row);
          else this.drop(row);
        } else if (this.held.has(row)) this.held.set(row, Math.max(this.held.get(row) ?? 0, failure.retry ?? 0));
        if (failure?.timedOut) return;
      }
    } catch (error) {
      this.report(target, { why: messageOf(error) });
    }
  }

  private report({ name }: Target, { why, retry }: Failure): void {
    const next = retry === 'never' ? '' : ' `tramline serve` and `tramline wake` try it again for a day.';
    this.problems.add(`${name} failed: ${mask(why, this.core.secrets)}${next}`);
  }
}

/** Gives what went wrong, in sentences. */
export async function send(core: Core, ids: string[]): Promise<string[]> {
  const attempt = new Attempt(core, ids);
  await attempt.run();
  return [...attempt.problems];
}

/** Tries once each notification whose time has come, or whose sender died. */
export async function sendDue(core: Core): Promise<{ next: string | null; problems: string[] }> {
  const outbox = new Outbox(core.store.db);
  const ids = outbox.takeDue();
  const problems = ids.length > 0 ? await send(core, ids) : [];
  const due = outbox.nextDue();
  return { next: due === undefined ? null : new Date(due).toISOString(), problems };
}
