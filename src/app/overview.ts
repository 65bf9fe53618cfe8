// Views across runs: the list, the inbox of open approvals, and the board.

import { Refusal } from '../errors/refusal.ts';
import type { BoardEntry, InboxEntry, NodeRecord, RunSummary, WaitingGate } from '../record/record.ts';
import { isOpen, type StoredRun } from '../store/store.ts';
import type { RunFilter, WorkflowSummary } from './api.ts';
import { type Core, findRun } from './core.ts';
import { gatesOf, iso, recordOf, summaryOf } from './show-record.ts';
import { Display } from './show-value.ts';

const DEFAULT_LIMIT = 50;

/** Recovers every run whose process has died, and gives their ids. One that cannot be recovered holds up no other. */
export async function reconcile({ backend }: Core): Promise<string[]> {
  const recovered: string[] = [];
  for (const run of backend.unsettled()) {
    try {
      const current = await backend.refresh(run);
      if (current.epoch !== run.epoch && !isOpen(current)) recovered.push(run.id);
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      if (error.kind !== 'not-found')
        process.stderr.write(`warning: The run ${run.id} could not be brought up to date. ${error.message}\n`);
    }
  }
  return recovered;
}

export async function listRuns(core: Core, filter: RunFilter): Promise<RunSummary[]> {
  await reconcile(core);
  const before = filter.before === undefined ? undefined : findRun(core, filter.before).number;
  const list = (): RunSummary[] =>
    core.store.list({ ...filter, before, limit: filter.limit ?? DEFAULT_LIMIT }).map((run) => summaryOf(core, run));
  return core.store.db.transaction(list, 'DEFERRED');
}

function subjectsOf(core: Core, run: StoredRun, gate: WaitingGate): NodeRecord[] {
  const { shape, nodes, outline } = recordOf(core, run, gate.scope);
  if (shape === 'flow') return nodes.filter((node) => node.output !== null || node.outputFile).slice(-1);
  const dependsOn = outline.find((node) => node.id === gate.id)?.dependsOn ?? [];
  return nodes.filter((node) => dependsOn.includes(node.id) && node.status === 'succeeded');
}

export async function inbox(core: Core): Promise<InboxEntry[]> {
  await reconcile(core);
  return core.store.list({ status: ['paused', 'running'] }).flatMap((run) =>
    gatesOf(new Display(core, run), run, core.store.journal(run).openAsks()).map((gate) => ({
      ...gate,
      run: run.id,
      workflow: run.workflow,
      subjects: subjectsOf(core, run, gate).map(({ id, output, outputFile }) => ({ id, output, outputFile })),
    })),
  );
}

export function board(core: Core, workflows: WorkflowSummary[]): BoardEntry[] {
  const entries = new Map<string, BoardEntry>();
  for (const { snapshot: key, name: workflow } of workflows) {
    if (key) entries.set(key, { key, workflow, run: null, publishedAt: null, value: null, inputs: {}, arguments: '' });
  }
  for (const { key, run: number, seq } of core.store.snapshots(core.place.project)) {
    const run = core.store.get(number);
    // The event, and not the record, because the run may have been resumed since it published.
    const ended = run && core.store.journal(run).event(seq);
    if (!run || ended?.type !== 'run.ended') continue;
    const { id, workflow, inputs, arguments: text } = recordOf(core, run);
    const value = ended.output ? new Display(core, run).excerpt(ended.output) : null;
    entries.set(key, { key, workflow, run: id, publishedAt: iso(ended.at), value, inputs, arguments: text });
  }
  return [...entries.values()].sort((a, b) => (a.key < b.key ? -1 : 1));
}
