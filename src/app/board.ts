// The board: each snapshot key's latest value.
import { Refusal } from '../errors/refusal.ts';
import type { BoardEntry, RunSummary } from '../record/record.ts';
import { NO_TRIALS } from '../store/store.ts';
import type { WorkflowSummary } from './api.ts';
import type { Core } from './core.ts';
import { reconcile } from './overview.ts';
import { recordOf, summaryOf } from './show-record.ts';
import { Display, iso } from './show-value.ts';

/** How far back to look for a run that is not scripted. */
const RECENT = 20;

type Published = Omit<BoardEntry, 'key' | 'orphaned' | 'latest'>;

const NO_VALUE = { run: null, publishedAt: null, value: null, inputs: {}, arguments: '', byAgent: false };

function publishedBy(core: Core, number: number, seq: number): Published | undefined {
  const run = core.store.get(number);
  // The event, and not the record, because the run may have been resumed since it published.
  const ended = run && core.store.journal(run).event(seq);
  if (!run || ended?.type !== 'run.ended') return undefined;
  const { id, workflow, inputs, arguments: text, nodes, scripted } = recordOf(core, run);
  const value = ended.output ? new Display(core, run).excerpt(ended.output) : null;
  const byAgent = nodes.some(({ provider, output }) => provider !== null && output === value);
  return { workflow, run: id, publishedAt: iso(ended.at), value, inputs, arguments: text, byAgent, scripted };
}

function latestRunOf(core: Core, workflow: string): RunSummary | undefined {
  const query = { workflow, project: core.place.project, labels: NO_TRIALS, limit: RECENT };
  const runs = [...core.store.list({ ...query, status: ['running', 'paused'] }), ...core.store.list(query)];
  const run = runs.find(({ setup }) => !setup.answers);
  return run && summaryOf(core, run);
}

export async function board(core: Core, workflows: WorkflowSummary[]): Promise<BoardEntry[]> {
  await reconcile(core);
  const snapshots = core.store.snapshots(core.place.project);
  const values = new Map(snapshots.map(({ key, run, seq }) => [key, publishedBy(core, run, seq)]));
  const keys = new Set([...values.keys(), ...workflows.flatMap(({ snapshot }) => snapshot || [])]);
  return [...keys].sort().flatMap((key) => {
    const published = values.get(key);
    // A file that does not parse for the moment has lost its key only in appearance.
    const owners = workflows.filter(({ name, snapshot, problem }) =>
      problem ? name === published?.workflow : snapshot === key,
    );
    const owner = owners.find(({ name }) => name === published?.workflow) ?? owners.at(-1);
    const workflow = owner?.name ?? published?.workflow;
    if (workflow === undefined) return [];
    return { key, ...NO_VALUE, ...published, workflow, orphaned: !owner, latest: owner && latestRunOf(core, workflow) };
  });
}

export function removeSnapshot({ store, place }: Core, key: string): void {
  if (!store.removeSnapshot(place.project, key)) throw new Refusal('not-found', `The board has no value for "${key}".`);
}
