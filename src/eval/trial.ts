// One trial: its run, its grade, and clearing up after it.

import { programOf } from '../app/admit.ts';
import { cancel } from '../app/answer.ts';
import type { Runs, StartOptions } from '../app/api.ts';
import { type Core, findRun } from '../app/core.ts';
import { summaryOf } from '../app/show-record.ts';
import { Display } from '../app/show-value.ts';
import type { Event } from '../engine/events.ts';
import { Failure } from '../engine/failure.ts';
import { Refusal } from '../errors/refusal.ts';
import { startOf } from '../errors/shorten.ts';
import { EVAL_LABEL, type TrialResult } from '../record/evals.ts';
import { membersNamed } from '../runtime/stand-ins/names.ts';
import type { StoredRun } from '../store/store.ts';
import { FileValues } from '../store/values.ts';
import type { Program } from '../workflow/model.ts';
import type { Loaded } from '../workflow/source.ts';
import { agentLimitsOf, unitsOf, workflowsOf } from '../workflow/units.ts';
import { statOf } from '../workspace/files.ts';
import { git } from '../workspace/git.ts';
import { carry } from './carry.ts';
import { runCheck } from './check.ts';
import { modelsIn, providerFault, unmetExpectations } from './evidence.ts';
import type { EvalCase } from './file.ts';
import { askJudge, type Grade, patchOf } from './judge.ts';
import type { AgentFlags, PinnedVariant, Plan } from './ledger.ts';

const LONGEST_REASON = 2000;

/** A variant, ready to run. */
export interface Arm {
  pinned: PinnedVariant;
  loaded: Loaded;
  cases: EvalCase[];
}

export interface Trial {
  /** Its idempotency key, so that a resume finds its run. */
  key: string;
  arm: Arm;
  given: EvalCase;
  checkout: string;
  repeat: number;
}

/** Whether the case answers for every agent, so that it needs no provider. */
export function isScripted(program: Program, { answers }: EvalCase): boolean {
  const names = Object.keys(answers).filter((name) => !name.includes('['));
  const answered = new Set(names.flatMap((name) => membersNamed(program, name)));
  const units = workflowsOf(program).flatMap(unitsOf);
  return names.includes('*') || (names.length > 0 && units.every((unit) => !agentLimitsOf(unit) || answered.has(unit)));
}

export function startOptionsOf(program: Program, { provider, model }: AgentFlags, given: EvalCase): StartOptions {
  const answers = isScripted(program, given) ? given.answers : undefined;
  const inputs = Object.fromEntries(given.inputs);
  return { provider, model, inputs, arguments: given.arguments, answers, worktree: true };
}

/** What keeps one trial from being graded does not stop the others. A `failed` refusal is this process's own trouble. */
function ungraded(error: unknown): Grade {
  if (!(error instanceof Failure || (error instanceof Refusal && error.kind !== 'failed'))) throw error;
  return { outcome: 'error', why: `It could not be graded: ${error.message}` };
}

export class TrialRunner {
  private readonly core: Core;
  private readonly runs: Runs;
  private readonly plan: Plan;
  private readonly signal: AbortSignal;
  private gitQueue: Promise<unknown> = Promise.resolve();

  constructor(core: Core, runs: Runs, plan: Plan, signal: AbortSignal) {
    this.core = core;
    this.runs = runs;
    this.plan = plan;
    this.signal = signal;
  }

  /** Git can fail to add a worktree while it is removing another. */
  private inTurn<Result>(work: () => Promise<Result>): Promise<Result> {
    const result = this.gitQueue.then(work);
    this.gitQueue = result.catch(() => {});
    return result;
  }

  private async start({ key, arm, given, checkout, repeat }: Trial): Promise<string> {
    this.signal.throwIfAborted();
    const { pinned, loaded } = arm;
    const core = { ...this.core, place: { ...this.core.place, copy: pinned.copy } };
    const labels = { [EVAL_LABEL]: this.plan.id, variant: pinned.name, case: given.name, repeat: String(repeat) };
    const options = { ...startOptionsOf(programOf(loaded), pinned, given), idempotencyKey: key, labels };
    const trial = { base: checkout, answers: given.answers, shell: [...given.shell], real: [...given.real] };
    const { start } = await import('../app/start.ts');
    return (await start(core, pinned.workflow, options, { trial, load: async () => loaded })).id;
  }

  /** The cheap graders come first, and a trial that fails one is not given to the next. */
  private async grade({ key, arm, given }: Trial, run: StoredRun, events: Event[]): Promise<Grade> {
    const { core, plan, signal } = this;
    const program = programOf(arm.loaded);
    const fault = providerFault(events);
    if (fault) return { outcome: 'error', why: fault };
    const unmet = unmetExpectations(given, program, events, new FileValues(core.store.folder(run.id)));
    if (unmet) return { outcome: 'fail', why: unmet };
    const { check, judge: criterion } = given;
    const patch = criterion ? await patchOf(core, this.runs, run) : '';
    const failed = check && (await runCheck(core, run, program, { ...given, check }, signal));
    if (failed) return { outcome: 'fail', why: failed };
    if (!criterion) return { outcome: 'pass' };
    const ending = events.findLast((event) => event.type === 'run.ended' && event.scope === '');
    const output = ending?.type === 'run.ended' && ending.output ? new Display(core, run).text(ending.output) : '';
    const options = {
      ...plan.judge,
      idempotencyKey: `${key} judge`,
      labels: { [EVAL_LABEL]: plan.id, judges: run.id },
    };
    const grade = await askJudge(core, options, { criterion, output, patch }, signal);
    if (grade.judge) await cancel(core, grade.judge.run, 'The evaluation waits no longer.');
    return grade;
  }

  async run(trial: Trial): Promise<TrialResult> {
    const { core } = this;
    const { arm, given, repeat } = trial;
    const id = await this.inTurn(() => this.start(trial));
    const refused = await carry(core, id, this.signal, { given, program: programOf(arm.loaded) });
    const run = findRun(core, id);
    const events = [...core.store.journal(run).events()];
    const { usage, wallMs, waitedMs } = summaryOf(core, run);
    const grade: Grade = refused
      ? { outcome: 'fail', why: `The case's answer does not fit. ${refused}` }
      : await this.grade(trial, run, events).catch(ungraded);
    const why = grade.why && startOf(new Display(core, run).mask(grade.why), LONGEST_REASON);
    const spent = { models: modelsIn(events), costUsd: usage.costUsd, wallMs: wallMs - waitedMs };
    return { variant: arm.pinned.name, case: given.name, repeat, run: id, ...grade, why, ...spent };
  }

  /** A graded trial is left neither open nor on disk. Its changes stay in its checkpoints. */
  async clearUp(id: string): Promise<void> {
    const { core } = this;
    const [run] = core.store.withPrefix(id);
    const worktree = run?.setup.worktree;
    if (!worktree || !statOf(worktree.path)) return;
    await cancel(core, id, 'The trial has been graded.');
    const { repository, path, branch } = worktree;
    await this.inTurn(() => git(repository, ['worktree', 'remove', '--force', '--force', '--', path], core.place.env));
    await git(repository, ['update-ref', '-d', `refs/heads/${branch}`], core.place.env);
  }
}
