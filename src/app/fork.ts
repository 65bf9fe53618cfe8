// A fork is a new run whose journal begins as a copy of another's, and that is then resumed from a node.
import { cpSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { inheritBundles } from '../changes/bundles.ts';
import { History } from '../changes/history.ts';
import type { RunFiles } from '../changes/run-files.ts';
import { idOf } from '../changes/stretches.ts';
import { requireCheckpoints } from '../changes/views.ts';
import { keepAll, readCheckpoint } from '../checkpoints/checkpoint.ts';
import { NO_USAGE } from '../engine/effects.ts';
import type { Event } from '../engine/events.ts';
import { interruption } from '../engine/interruption.ts';
import { Tree } from '../engine/tree.ts';
import { typed, type Value } from '../engine/value.ts';
import { Refusal } from '../errors/refusal.ts';
import type { StoredRun } from '../store/store.ts';
import { FileValues } from '../store/values.ts';
import type { ForkOptions, RunHandle } from './api.ts';
import type { Inheritance } from './backend.ts';
import { filesOf } from './changes.ts';
import { type Core, handleOf, isOpen, lookAt, placeOf } from './core.ts';
import { namesOf, pointOf } from './restore.ts';
import { reload } from './resume.ts';
import { compileStored } from './stored-program.ts';

/** What in a run's folder belongs to its processes or its checkout, and not to its results. */
const NOT_INHERITED = ['groups', 'died', 'applied', 'merges', 'checkouts', 'journal', 'answers', 'floors'];

/** The journal, and for a run that is still open the events that would end it here. */
async function endedJournal(core: Core, run: StoredRun): Promise<Event[]> {
  const journal = core.store.journal(run);
  const program = isOpen(run) && (await compileStored(placeOf(core, run), core.store.definition(run)));
  const read = () => ({ events: [...journal.events()], state: journal.replay().state });
  const { events, state } = core.store.db.transaction(read, 'DEFERRED');
  const copied = events.map(({ seq: _, ...event }): Event => event);
  if (!program) return copied;
  const tree = new Tree(program, state, { builtins: {}, scripted: false, launches: false });
  return [...copied, ...tree.decide([interruption('shutdown')], Date.now()).events];
}

/** What was done before the fork took it no time and no money. Each event keeps its place, which others refer to. */
function asInherited(event: Event, at: number, inputs: Record<string, Value>): Event {
  if (event.type === 'run.started' && event.scope === '') return { ...event, at, inputs };
  if (event.type === 'run.resumed') return { ...event, at, defaults: event.scope === '' ? undefined : event.defaults };
  if (event.type === 'turn.started') return { ...event, at, inherited: true };
  return event.type === 'turn.ended' ? { ...event, at, usage: NO_USAGE, answer: undefined } : { ...event, at };
}

/** The checkpoint that a node's work began with, or else the last one before it started. */
function checkpointAt(history: History, seq: number): string {
  const own = history.marks.filter(({ workspace }) => workspace === undefined);
  const begins = new Set([...history.spans.map(({ before }) => before), ...history.gates.map(({ mark }) => mark)]);
  const next = own.find((mark) => mark.seq >= seq);
  const mark = next && begins.has(next) ? next : (own.findLast((earlier) => earlier.seq < seq) ?? next);
  if (!mark) throw new Refusal('conflict', 'The run has no checkpoint from before that node.');
  return idOf(mark);
}

async function copyResults(files: RunFiles, history: History, folder: string, id: string): Promise<void> {
  const source = files.run.folder;
  const filter = (path: string): boolean => !NOT_INHERITED.some((name) => path === join(source, name));
  if (existsSync(source)) cpSync(source, folder, { recursive: true, verbatimSymlinks: true, filter });
  if (files.run.exchange) return inheritBundles(source, folder);
  const ofWorktrees = [...history.worktrees.values()].flatMap(({ base, aside }) => [base, aside?.result]);
  const ids = [...history.marks.map((mark) => mark.id), ...ofWorktrees].filter((one) => one !== undefined);
  return files.read((repository) => keepAll(repository, id, ids));
}

export async function fork(outer: Core, prefix: string, options: ForkOptions): Promise<RunHandle> {
  const run = await lookAt(outer, prefix);
  const core = { ...outer, place: { ...placeOf(outer, run), copy: undefined } };
  const { store, backend, place } = core;
  const files = filesOf(core, run);
  const events = await endedJournal(core, run);
  const history = new History(events);
  requireCheckpoints(files, history);

  const { setup } = run;
  const { state } = store.journal(run).replay();
  const first = state.scopes.get('');
  const values = new FileValues(files.run.folder);
  const { admit } = await import('./start.ts');
  const pending = await backend.beginStart(place);
  const { warnings, ...admitted } = await admit(
    core,
    await reload(place, store.definition(run), pending.files),
    {
      inputs: {
        ...Object.fromEntries(Object.entries(first?.inputs ?? {}).map(([name, value]) => [name, typed(values, value)])),
        ...options.inputs,
      },
      provider: options.provider ?? setup.flags.provider,
      model: options.model ?? (options.provider ? undefined : setup.flags.model),
      answers: options.answers ?? (options.provider ? undefined : setup.answers),
      labels: options.labels,
      // No person gave the approvals that it inherits from a trial.
      trial: setup.trial,
      worktree: true,
    },
    setup,
  );
  const { program } = admitted;
  if (options.publishedOnly && program.root.status === 'draft') {
    throw new Refusal('forbidden', `"${program.root.name}" is a draft, which runs only from the command line.`);
  }
  const point = pointOf(events, history, program, options);
  const seq = point?.seq ?? events.length + 1;
  const checkpoint = checkpointAt(history, seq);
  const { head } = backend.isLocal ? await files.read((repository) => readCheckpoint(repository, checkpoint)) : {};
  const restoring = backend.isLocal ? undefined : { since: seq, to: checkpoint };
  const forkedFrom = { run: run.id, node: options.from };
  const inheritance: Inheritance = {
    base: head,
    checkpoint,
    async journal(id, folder): Promise<Event[]> {
      await copyResults(files, history, folder, id);
      const started = admitted.opening(new FileValues(folder));
      const here = { at: Date.now(), scope: '' };
      return [
        ...events.map((event) => asInherited(event, here.at, started.type === 'start' ? started.inputs : {})),
        { type: 'files.restored', ...here, since: seq, saved: checkpoint },
        { type: 'run.forked', ...here, run: run.id, from: options.from },
      ];
    },
  };
  const { from, rerun = [], assumeDone = [] } = options;
  const committed = await pending.commit({
    ...admitted,
    setup: { ...admitted.setup, forkedFrom },
    opening: () => ({ type: 'resume', from, consent: { rerun, assumeDone }, restoring }),
    inheritance,
  });
  if (!committed) throw new Refusal('conflict', 'The fork could not be started. Try again.');
  const missed = point?.staying.length
    ? [`${namesOf(point)} ran later than "${from}" began, so the fork has its output but not its changes.`]
    : [];
  return handleOf(core, committed.run, committed.after, {
    warnings,
    notices: [...admitted.config.warnings, ...missed],
  });
}
