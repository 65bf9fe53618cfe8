import { setImmediate as nextTurn, setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors/refusal.ts';
import type { Woken } from './api.ts';
import { type Core, findRun, handleOf } from './core.ts';
import { requireCredentialsHere } from './credentials.ts';

/** Runs that are due together are taken on this many at a time. One that is still at work after `SETTLE_MS` makes room. */
const AT_ONCE = 16;
const SETTLE_MS = 1000;

export async function wake(core: Core, prefix?: string): Promise<Woken> {
  const { store, backend } = core;
  const now = Date.now();
  const due = (prefix === undefined ? store.alarms.due(now) : [findRun(core, prefix).number]).reverse();
  const result: Woken = { woken: [], failed: [], next: null };

  async function wakeOne(number: number): Promise<void> {
    const run = store.get(number);
    if (!run || (store.alarms.of(number) ?? Number.POSITIVE_INFINITY) > Date.now()) return;
    const handle = handleOf(core, run, store.journal(run).lastSeq());
    try {
      await requireCredentialsHere(core, run, 'Run "tramline wake" from a shell that has it.');
      if (!(await backend.wake(run))) return;
    } catch (error) {
      result.failed.push({ id: run.id, error: messageOf(error) });
      return;
    }
    result.woken.push(handle);
    if (due.length === 0) return;
    await Promise.race([handle.settled({ wait: false }).catch(() => {}), sleep(SETTLE_MS, undefined, { ref: false })]);
    await nextTurn();
  }

  async function takeTurns(): Promise<void> {
    for (let number = due.pop(); number !== undefined; number = due.pop()) await wakeOne(number);
  }

  await Promise.all(Array.from({ length: Math.min(AT_ONCE, due.length) }, takeTurns));
  const next = store.alarms.firstAfter(now);
  return { ...result, next: next === undefined ? null : new Date(next).toISOString() };
}
