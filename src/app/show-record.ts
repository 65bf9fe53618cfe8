// The run record, read from the rows alone: it needs neither the engine nor the workflow's file.

import type { OutlineNode } from '../engine/events.ts';
import { childPrefix } from '../engine/scope.ts';
import { SETUP_NODE } from '../engine/workspace/types.ts';
import { Refusal } from '../errors/refusal.ts';
import type { NodeRecord, Progress, RunRecord, RunSummary, WaitingGate } from '../record/record.ts';
import { artifactsDirOf } from '../runtime/context.ts';
import { type Ask, isAnswerable, type Journal } from '../store/journal.ts';
import { type NodeRow, pausedFor, type ScopeRow, waitedFor } from '../store/rows.ts';
import type { StoredRun } from '../store/store.ts';
import type { Core } from './core.ts';
import { type CriticalPath, criticalPathOf } from './critical-path.ts';
import { withItems } from './show-children.ts';
import { groupBy, nodeRecorder } from './show-node.ts';
import { sleepingOf } from './show-sleeping.ts';
import { Display, iso, isoOrNull } from './show-value.ts';

function scopeRow(journal: Journal, run: StoredRun, scope: string): ScopeRow {
  const row = journal.scope(scope);
  if (!row) throw new Refusal('not-found', `The run ${run.id} has no child "${scope}".`);
  return row;
}

/** An alarm of 0 stands for a check that is being made. Temporal keeps its own times. */
function wakesAtOf({ store }: Core, run: StoredRun): string | undefined {
  const at = store.alarms.of(run.number);
  return at === undefined ? undefined : iso(at || Date.now());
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
    waitedMs: pausedFor(row, Date.now()),
    asleep: (row.status === 'paused' && !core.store.journal(run).hasOpenGate(row.scope)) || undefined,
    wakesAt: row.timed && wakesAtOf(core, run),
    project: run.project,
    drive: run.setup.drive,
    scripted: run.setup.answers && true,
    usage: row.usage,
    interruption: row.interruption,
    labels: run.setup.labels,
    trigger: run.setup.trigger ?? null,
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
      until: ask.until === undefined ? undefined : iso(ask.until),
      ...show.mask(ask.ask),
    };
  });
}

/** The time that a visit spent at work. One that is waiting has no duration yet. */
function workOf(row: NodeRow, journal: Journal): number | undefined {
  const { startedAt, endedAt = Date.now(), status } = row;
  if (startedAt === undefined || status === 'paused') return undefined;
  return Math.max(0, endedAt - startedAt - waitedFor(row, () => journal.scope(''), endedAt));
}

function criticalPath(row: ScopeRow, outline: OutlineNode[], visits: NodeRow[], journal: Journal): CriticalPath {
  const durationOf = (visit: NodeRow): number | undefined => workOf(visit, journal);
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
  const waits = journal.openWaits(scope);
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
  const waiting = gatesOf(show, run, waits.filter(isAnswerable));
  const isPausedChild =
    scope !== '' && row.status === 'running' && waits.length > 0 && journal.scope('')?.status === 'paused';
  return {
    ...summaryOf(core, run, isPausedChild ? { ...row, status: 'paused' } : row),
    ...show.output(row.output),
    ...criticalPath(row, outline, visits, journal),
    waiting,
    sleeping: sleepingOf(waits, core.store.alarms.of(run.number)),
    nodes: entries.map(nodeRecorder(show, journal, scope, waits, journal.scopesBelow(scope))),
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
  const record = nodeRecorder(show, journal, scope, journal.openWaits(prefix), journal.scopesBelow(prefix));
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
    const waits = journal.openWaits();
    const asks = waits.filter(isAnswerable);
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
      sleeping: sleepingOf(waits, core.store.alarms.of(run.number)),
      message,
    };
  }, 'DEFERRED');
}
