// The run record, read from the rows alone: it needs neither the engine nor the workflow's file.

import type { OutlineNode } from '../engine/events.ts';
import { childPrefix } from '../engine/scope.ts';
import { SETUP_NODE } from '../engine/workspace/types.ts';
import { Refusal } from '../errors/refusal.ts';
import type { NodeRecord, Progress, RunRecord, RunSummary, WaitingGate } from '../record/record.ts';
import { artifactsDirOf } from '../runtime/context.ts';
import type { Ask, Journal } from '../store/journal.ts';
import type { NodeRow, ScopeRow } from '../store/rows.ts';
import type { StoredRun } from '../store/store.ts';
import type { Core } from './core.ts';
import { type CriticalPath, criticalPathOf } from './critical-path.ts';
import { withItems } from './show-children.ts';
import { groupBy, nodeRecorder } from './show-node.ts';
import { Display, iso, isoOrNull } from './show-value.ts';

function scopeRow(journal: Journal, run: StoredRun, scope: string): ScopeRow {
  const row = journal.scope(scope);
  if (!row) throw new Refusal('not-found', `The run ${run.id} has no child "${scope}".`);
  return row;
}

export function summaryOf(core: Core, run: StoredRun, row = scopeRow(core.store.journal(run), run, '')): RunSummary {
  return {
    id: run.id,
    workflow: row.workflow,
    shape: row.shape,
    status: row.status,
    error: row.error === undefined ? null : new Display(core, run).mask(row.error),
    definitionHash: row.hash,
    startedAt: iso(row.startedAt),
    endedAt: isoOrNull(row.endedAt),
    wallMs: (row.endedAt ?? Date.now()) - row.startedAt,
    project: run.project,
    drive: run.setup.drive,
    scripted: run.setup.answers && true,
    usage: row.usage,
    interruption: row.interruption,
    labels: run.setup.labels,
    forkedFrom: run.setup.forkedFrom,
  };
}

export function gatesOf(show: Display, run: StoredRun, asks: Ask[]): WaitingGate[] {
  return asks.flatMap((ask) => {
    if (ask.type !== 'gate.opened') return [];
    // A gate that release 0.1.0 opened has no briefing.
    const { scope, node: id, ticket, covers = [], onReject, reworksLeft = 0, failed = [], changed = [] } = ask;
    const viaPerson = ask.viaPerson || run.setup.floor.via === 'person';
    return {
      node: scope + id,
      message: show.excerpt(ask.message),
      scope,
      id,
      ticket,
      viaPerson,
      openedAt: iso(ask.at),
      onReject,
      reworksLeft,
      onApprove: ask.onApprove,
      schema: ask.schema,
      ...show.mask({ covers, failed, changed }),
    };
  });
}

/** Time spent waiting at a gate that is still open is no node's duration yet. */
function durationOf({ startedAt, endedAt, status }: NodeRow): number | undefined {
  if (startedAt === undefined || status === 'paused') return undefined;
  return (endedAt ?? Date.now()) - startedAt;
}

function criticalPath(row: ScopeRow, outline: OutlineNode[], visits: NodeRow[]): CriticalPath {
  const durations = new Map<string, number>();
  const timed = visits.filter((visit) => durationOf(visit) !== undefined);
  for (const visit of timed) durations.set(visit.node, (durations.get(visit.node) ?? 0) + (durationOf(visit) ?? 0));
  if (row.shape === 'graph') return criticalPathOf(outline, durations);
  return {
    criticalPath: timed.map((visit) => visit.node),
    criticalPathMs: [...durations.values()].reduce((sum, ms) => sum + ms, 0),
  };
}

function readRecord(core: Core, run: StoredRun, scope: string): RunRecord {
  const journal = core.store.journal(run);
  const show = new Display(core, run);
  const row = scopeRow(journal, run, scope);
  const started = journal.event(row.startSeq);
  const outlined = row.outlineSeq === row.startSeq ? started : journal.event(row.outlineSeq);
  const outline = outlined && 'outline' in outlined ? outlined.outline : [];
  const given = started?.type === 'run.started' ? started : undefined;
  const asks = journal.openAsks(scope);
  const visits = journal.visits(scope);
  const byNode = groupBy(visits, (visit) => visit.node);
  const unstarted = ({ id, kind }: OutlineNode): NodeRow[] => [
    { scope, node: id, visit: 1, seq: 0, kind, status: 'pending', attempts: 0 },
  ];
  const setup = byNode.get(SETUP_NODE);
  const entries =
    row.shape === 'flow'
      ? visits.map((visit) => [visit])
      : [...(setup ? [setup] : []), ...outline.map((node) => byNode.get(node.id) ?? unstarted(node))];
  const { file, cwd, worktree } = run.setup;
  const waiting = gatesOf(show, run, asks);
  const isPausedChild =
    scope !== '' && row.status === 'running' && waiting.length > 0 && journal.scope('')?.status === 'paused';
  return {
    ...summaryOf(core, run, isPausedChild ? { ...row, status: 'paused' } : row),
    ...show.output(row.output),
    ...criticalPath(row, outline, visits),
    waiting,
    nodes: entries.map(nodeRecorder(show, journal, scope, asks, journal.scopesBelow(scope))),
    scope,
    file: given?.call === undefined ? file : (core.store.definition(run).named[given.call]?.file ?? file),
    inputs: show.inputs(given?.inputs ?? {}),
    arguments: given ? show.excerpt(given.arguments) : '',
    cwd,
    worktree: worktree && { path: worktree.path, branch: worktree.branch },
    onCluster: core.backend.isLocal ? undefined : true,
    checkpoints: journal.scope('')?.checkpoints,
    artifactsDir: artifactsDirOf(show.values.folder),
    outline: outline.map(({ digest: _, ...node }) => node),
    seq: journal.lastSeq(),
  };
}

export function recordOf(core: Core, run: StoredRun, scope = ''): RunRecord {
  return core.store.db.transaction(() => readRecord(core, run, scope), 'DEFERRED');
}

export function visitsOf(core: Core, run: StoredRun, node: string, scope = ''): NodeRecord[] {
  const journal = core.store.journal(run);
  const show = new Display(core, run);
  const prefix = childPrefix(scope, node);
  const record = nodeRecorder(show, journal, scope, journal.openAsks(prefix), journal.scopesBelow(prefix));
  return journal.visits(scope, node).map((row) => {
    const visit = record([row]);
    return { ...visit, children: visit.children && withItems(show, journal, visit.children) };
  });
}

export function progressOf(core: Core, stored: StoredRun): Progress {
  return core.store.db.transaction(() => {
    const run = core.store.reread(stored);
    const journal = core.store.journal(run);
    const show = new Display(core, run);
    const { workflow, status, output, error } = scopeRow(journal, run, '');
    const asks = journal.openAsks();
    const steps = asks.flatMap((ask) => {
      if (ask.type !== 'step.offered') return [];
      const { name, type, isolation, cwd, prompt, command } = ask.offer;
      return {
        ticket: ask.ticket,
        id: ask.node,
        name,
        type,
        isolation,
        cwd,
        prompt: show.text(prompt),
        command: command && show.text(command),
      };
    });
    const message = status === 'succeeded' ? show.excerpt(output ?? { text: '' }) : show.mask(error ?? null);
    return {
      id: run.id,
      workflow,
      status,
      drive: run.setup.drive,
      busy: run.owner !== undefined,
      steps,
      waiting: gatesOf(show, run, asks),
      message,
    };
  }, 'DEFERRED');
}
