// The work that no command asked for. Each job sleeps until its next time, or until the home's bell rings.
import type { Pass, PassOptions, Tramline } from '../app/api.ts';
import { messageOf } from '../errors/refusal.ts';
import { listenForBell } from '../workspace/bell.ts';
import type { Job } from './job.ts';
import { JOBS } from './jobs.ts';

/** A timer stands still while the machine sleeps, and a process that is killed rings no bell. */
const LONGEST_SLEEP_MS = 20_000;
/** For a home on a file system that cannot be watched. */
const DEAF_SLEEP_MS = 500;

function passOf(job: Job, tramline: Tramline, options: PassOptions): Promise<Pass> {
  return job(tramline, options).catch((error: unknown) => ({ problems: [messageOf(error)] }));
}

/** One pass of every job, in order. It carries the runs that were woken until they next rest. */
export async function passOnce(tramline: Tramline): Promise<{ woken: string[]; problems: string[] }> {
  const passes: Pass[] = [];
  for (const job of JOBS) passes.push(await passOf(job, tramline, { once: true }));
  const handles = passes.flatMap(({ woken = [] }) => woken);
  const problems = passes.flatMap((pass) => pass.problems ?? []);
  for (const { id, settled } of handles)
    await settled({ wait: false }).catch((error: unknown) =>
      problems.push(`The run ${id} stopped. ${messageOf(error)}`),
    );
  return { woken: handles.map(({ id }) => id), problems };
}

/** Runs the jobs until the function that it gives is called, which resolves once no pass is under way. */
export function startService(tramline: Tramline, warn: (problem: string) => void): () => Promise<void> {
  const closing = new AbortController();
  const sleepers = new Set<() => void>();
  let rings = 0;
  let longest = LONGEST_SLEEP_MS;
  const rouse = (): void => {
    rings++;
    for (const wake of sleepers) wake();
  };
  try {
    listenForBell(tramline.home, closing.signal, rouse);
  } catch {
    longest = DEAF_SLEEP_MS;
  }

  function sleepUntil(at = Number.POSITIVE_INFINITY): Promise<void> {
    return new Promise((resolve) => {
      const wake = (): void => {
        clearTimeout(timer);
        sleepers.delete(wake);
        resolve();
      };
      const timer = setTimeout(wake, Math.max(1, Math.min(at - Date.now(), longest)));
      sleepers.add(wake);
    });
  }

  async function keepRunning(job: Job): Promise<void> {
    let unfinished: Pass['working'];
    for (let said = new Set<string>(); !closing.signal.aborted; ) {
      const heard = rings;
      const { nextAt, problems = [], working } = await passOf(job, tramline, { signal: closing.signal });
      unfinished = working ?? unfinished;
      for (const problem of problems) if (!said.has(problem) && !closing.signal.aborted) warn(problem);
      said = new Set(problems);
      if (rings === heard) await sleepUntil(nextAt);
    }
    await unfinished;
  }

  const running = Promise.all(JOBS.map(keepRunning));
  return async () => {
    closing.abort();
    rouse();
    await running;
  };
}
