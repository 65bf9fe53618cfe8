// `providers.NAME.maxConcurrent`. Every turn takes a number, and runs once fewer than that many are ahead of it.
import { isAlive, ownIdentity } from '../process/identity.ts';
import type { Database } from '../store/database.ts';
import type { Environment } from '../workspace/types.ts';
import { openQuotas } from './database.ts';

const POLL_MS = 50;
/** On macOS it takes a `ps` to tell whether a process is alive. */
const SWEEP_MS = 1000;

export interface PlaceRequest {
  provider: string;
  limit: number;
  /** This process's own. */
  env: Environment;
  signal: AbortSignal;
  /** Is called once, if the turn cannot start at once. */
  onQueued(): void;
}

export interface Place {
  /** For the agent's processes. */
  env: Environment;
  leave(): void;
}

interface Waiter {
  limit: number;
  admit(): void;
  fail(error: unknown): void;
}

/** This process's part in a home's queue. However many of its turns wait, it looks once for all of them. */
class Queue {
  private readonly home: string;
  private readonly db: Database;
  private readonly waiters = new Map<number, Waiter>();
  /** The numbers that this process has taken and not given back. */
  private readonly taken = new Set<number>();
  private readonly owner = JSON.stringify(ownIdentity());
  private timer?: NodeJS.Timeout;
  private sweptAt = 0;

  constructor(home: string) {
    this.home = home;
    this.db = openQuotas(home);
  }

  async join({ provider, limit, env, signal, onQueued }: PlaceRequest): Promise<Place> {
    // An agent that starts a run waits for it. That run's turns would wait for the agent, so they take turns in its place.
    const outer = (env.TRAMLINE_PLACES ?? '').split(',').map(Number).filter(Boolean);
    const isHeld = (number: number): unknown =>
      this.db.get('SELECT 1 FROM queue WHERE number = ? AND provider = ?', number, provider);
    const within = outer.findLast(isHeld) ?? 0;
    const sql = 'INSERT INTO queue (provider, within, owner) VALUES (?, ?, ?)';
    const number = this.db.run(sql, provider, within, this.owner).lastInsertRowid;
    this.taken.add(number);
    try {
      await new Promise<void>((admit, fail) => {
        signal.addEventListener('abort', () => fail(signal.reason));
        this.waiters.set(number, { limit: within ? 1 : limit, admit, fail });
        this.look();
        if (this.waiters.has(number)) onQueued();
      });
    } catch (error) {
      this.leave(number);
      throw error;
    }
    return { env: { TRAMLINE_PLACES: [...outer, number].join(',') }, leave: () => this.leave(number) };
  }

  private leave(number: number): void {
    this.waiters.delete(number);
    this.taken.delete(number);
    try {
      this.db.run('DELETE FROM queue WHERE number = ?', number);
    } catch {
      // A full disk must not cost a turn its reply. The place is free once this process has gone.
    }
    this.look();
    if (this.taken.size > 0) return;
    queues.delete(this.home);
    this.db.close();
  }

  private look(): void {
    clearTimeout(this.timer);
    if (this.waiters.size === 0) return;
    try {
      this.dropTheDead();
      const rows = this.db.all<{ number: number; ahead: number }>(
        'SELECT number, row_number() OVER (PARTITION BY provider, within ORDER BY number) - 1 AS ahead FROM queue',
      );
      for (const { number, ahead } of rows) {
        const waiter = this.waiters.get(number);
        if (waiter && ahead < waiter.limit && this.waiters.delete(number)) waiter.admit();
      }
    } catch (error) {
      for (const waiter of this.waiters.values()) waiter.fail(error);
      this.waiters.clear();
    }
    if (this.waiters.size > 0) this.timer = setTimeout(() => this.look(), POLL_MS);
  }

  private dropTheDead(): void {
    if (Math.abs(Date.now() - this.sweptAt) < SWEEP_MS) return;
    this.sweptAt = Date.now();
    for (const { owner } of this.db.all<{ owner: string }>('SELECT DISTINCT owner FROM queue'))
      if (owner !== this.owner && !isAlive(this.db.parse(owner)))
        this.db.run('DELETE FROM queue WHERE owner = ?', owner);
  }
}

const queues = new Map<string, Queue>();

/** Rejects with the signal's reason if that aborts before there is a place. */
export async function takePlace(home: string, request: PlaceRequest): Promise<Place> {
  request.signal.throwIfAborted();
  const queue = queues.get(home) ?? new Queue(home);
  queues.set(home, queue);
  return queue.join(request);
}
