// A trigger with `signal`.
import type { RunHandle } from '../app/api.ts';
import type { Core } from '../app/core.ts';
import { Display } from '../app/show-value.ts';
import { signal } from '../app/signal.ts';
import { Refusal } from '../errors/refusal.ts';
import { asText, equalsText } from '../expression/evaluate.ts';
import type { StoredRun } from '../store/store.ts';
import { Occasions, type Queued, type Request } from './occasions.ts';
import type { StoredTrigger } from './tables.ts';

type Signal = Extract<Request, { event: string }>;

function matches(core: Core, run: StoredRun, { match }: Signal): boolean {
  const journal = core.store.journal(run);
  const started = journal.event(journal.scope('')?.startSeq ?? 0);
  const inputs = new Display(core, run).inputs(started?.type === 'run.started' ? started.inputs : {});
  return Object.entries(match).every(([name, value]) => name in inputs && equalsText(inputs[name], asText(value)));
}

/**
 * Signals the workflow's open runs whose inputs match. Each signal has the occasion's identity as its id, so after a kill
 * it is safe to send them all again. It gives nothing while one of the runs has yet to be resumed.
 */
export async function signalRuns(
  core: Core,
  { number: source, workflow, project }: StoredTrigger,
  { number, identity }: Queued,
  request: Signal,
): Promise<RunHandle[] | undefined> {
  const { store, backend } = core;
  const isWanted = (run: StoredRun): boolean =>
    run.workflow === workflow && run.project === project && matches(core, run, request);
  const awaitsResume = (): boolean => backend.isLocal && store.toRecover().some(isWanted);
  const handles: RunHandle[] = [];
  const signalled: string[] = [];
  const refusals: string[] = [];
  if (awaitsResume()) return undefined;
  for (const run of store
    .list({ workflow, project, labels: { eval: null }, status: ['running', 'paused'] })
    .filter(isWanted)) {
    try {
      handles.push(await signal(core, run.id, request.event, { payload: request.payload, id: identity }));
      signalled.push(run.id);
    } catch (error) {
      // The run has just ended, or is of an earlier version that has no such event.
      if (!(error instanceof Refusal) || error.kind === 'failed') throw error;
      refusals.push(error.message);
    }
  }
  if (awaitsResume()) return undefined;
  const said = signalled.length > 0 ? [`It signalled ${signalled.join(', ')}.`, ...refusals] : refusals;
  const reason = said.join(' ') || 'No open run matches it.';
  new Occasions(store.db, source).settle(number, signalled.length > 0 ? 'signalled' : 'skipped', { reason });
  return handles;
}
