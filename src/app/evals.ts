import type { EvalHandle, Evals } from '../record/evals.ts';
import type { Runs } from './api.ts';
import type { Core } from './core.ts';

/** Lets `close` stop the evaluations that are running in this process, and wait until they have let go. */
export class Evaluating {
  private closing?: AbortController;
  private readonly running = new Set<Promise<unknown>>();

  get signal(): AbortSignal {
    this.closing ??= new AbortController();
    return this.closing.signal;
  }

  watch(handle: EvalHandle): EvalHandle {
    const over: Promise<unknown> = Promise.allSettled([handle.finished()]).then(() => this.running.delete(over));
    this.running.add(over);
    return handle;
  }

  async stop(): Promise<void> {
    this.closing?.abort();
    this.closing = undefined;
    await Promise.all(this.running);
  }
}

export function openEvals(core: () => Core, runs: Runs, evaluating: Evaluating): Evals {
  const loaded = async (): Promise<Evals> => (await import('../eval/api.ts')).evalsOf(core(), runs, evaluating.signal);
  return {
    start: async (target, options) => evaluating.watch(await (await loaded()).start(target, options)),
    resume: async (id, options) => evaluating.watch(await (await loaded()).resume(id, options)),
    report: async (id) => (await loaded()).report(id),
    list: async (filter) => (await loaded()).list(filter),
    writeCase: async (run, file) => (await loaded()).writeCase(run, file),
  };
}
