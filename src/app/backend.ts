// Where runs are executed. `local-backend.ts` and `temporal/client/backend.ts` are the two implementations.
// Every check that does not depend on the back end is made above this interface, in start.ts, resume.ts and answer.ts.

import type { Outcome, Stop } from '../engine/effects.ts';
import type { Event } from '../engine/events.ts';
import type { Opening } from '../engine/tree.ts';
import type { Values } from '../engine/value.ts';
import type { SentSignal } from '../engine/waits/types.ts';
import type { Json } from '../expression/types.ts';
import type { MemoryLocation } from '../memory/location.ts';
import type { Ask } from '../store/journal.ts';
import type { Setup, Store, StoredRun } from '../store/store.ts';
import type { Program } from '../workflow/model.ts';
import type { Definition, LoadContext, Loaded } from '../workflow/source.ts';
import type { Timing, Trigger } from '../workflow/triggers/types.ts';
import type { Config, Floor, Place } from '../workspace/types.ts';

/** A start or a resume that has passed every check. */
export interface Admitted {
  program: Program;
  definition: Definition;
  config: Config;
  setup: Setup;
  /** The engine's first input. Its large values go into the run's folder, which the back end chooses. */
  opening(values: Values): Opening;
}

/** What a fork takes over from its first run. */
export interface Inheritance {
  /** The commit that its worktree starts at, and the checkpoint of its files. */
  base?: string;
  checkpoint: string;
  /** Fills the new run's folder, and gives the events that its journal begins with. */
  journal(id: string, folder: string): Promise<Event[]>;
}

export interface AdmittedStart extends Admitted {
  inheritance?: Inheritance;
  /** What the caller chose, which overrides the workflow's own `worktree`. */
  worktree?: boolean;
}

export interface Committed {
  run: StoredRun;
  /** The run's last event before this start or resume. */
  after: number;
  notices: string[];
}

/** A start or a resume has two steps: the caller loads and checks the workflow through `files`, then commits it. */
export interface Pending<Request> {
  files: LoadContext;
  commit(request: Request): Promise<Committed | undefined>;
}

export interface GivenAnswer {
  ask: Ask;
  outcome: Outcome;
  /** Tells a repeat of this answer from another answer. */
  digest: string;
  /** The floor where the answer was given. It joins the run's for good. */
  floor: Floor;
}

/** A trigger of times, with what each of its runs is given. */
export interface ToSchedule {
  trigger: Trigger;
  on: Timing;
  request: { inputs: Record<string, Json>; arguments: string };
  load(files: LoadContext): Promise<Loaded>;
}

export interface Schedules {
  save(place: Place, asked: ToSchedule): Promise<void>;
  remove(place: Place, workflow: string, trigger: string): Promise<void>;
}

export interface Backend {
  /** What every reader reads. Call `refresh` on a run first. */
  readonly store: Store;
  /** Nodes run on this machine, so its programs and folders matter and a host agent can drive. */
  readonly isLocal: boolean;
  /** Set if the back end keeps the times of triggers itself. */
  readonly schedules?: Schedules;

  /** The commit gives nothing if another run has just taken `setup.key`. That run is then in the store. */
  beginStart(place: Place): Promise<Pending<AdmittedStart>>;
  /** The commit gives nothing if another process has just resumed the run. It may throw `ResumeRefused`. */
  beginResume(place: Place, run: StoredRun): Promise<Pending<Admitted>>;
  /** False if the question has had its one answer already, or its time has run out. */
  answer(run: StoredRun, answer: GivenAnswer): Promise<boolean>;
  /** False if the run has ended. */
  signal(run: StoredRun, signal: SentSignal): Promise<boolean>;
  /** Takes a run on if it is due, and says whether it did. Temporal wakes its own. */
  wake(run: StoredRun): Promise<boolean>;
  /** Asks an open run to stop. `settled` then waits for it. */
  stop(run: StoredRun, stop: Stop): Promise<void>;

  /** The run as it is now. If whatever was executing it has gone, it is first recorded as interrupted. */
  refresh(run: StoredRun): Promise<StoredRun>;
  /** The runs that `refresh` might change. */
  unsettled(): StoredRun[];
  /** Resolves once the run has ended, or only waits. With `wait`, not while a time is pending. */
  settled(run: StoredRun, wait?: boolean): Promise<void>;
  /** Resolves when the run may have changed. */
  changed(run: StoredRun, signal?: AbortSignal): Promise<void>;
  /** Where the nodes that this back end runs keep a project's memory. */
  memoryOf(place: Place): Promise<MemoryLocation>;
  /** The runs that are executing in this process start no more nodes, and have this long to end those that are running. */
  windDown(graceMs: number): Promise<void>;
  /** Interrupts the runs that are executing in this process, and closes the store. */
  close(): Promise<void>;
}
