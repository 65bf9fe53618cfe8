import type { Workflow } from '../workflow/model.ts';
import type { Provenance, Stop } from './effects.ts';
import type { RunEnding, RunFact } from './events.ts';
import { Queue } from './queue.ts';
import type { ScopeState } from './state.ts';
import { type Engine, Task, type TaskOwner, type Work } from './task.ts';
import { finish, needsPreparing, prepare } from './workspace/scope.ts';
import { SETUP_NODE } from './workspace/types.ts';

/** Runs one workflow: its tasks, their slots, and how it stops. A graph or a flow decides which tasks there are. */
export class Machine<Shape extends Workflow = Workflow> implements TaskOwner {
  readonly engine: Engine;
  readonly workflow: Shape;
  readonly state: ScopeState;
  readonly provenance: Provenance;
  readonly tasks = new Map<string, Task>();
  stopping?: Stop;
  private awake = false;
  /** Its worktree is being closed, and its ending is settled. */
  private isClosing = false;
  private freeSlots: number;
  private readonly slotQueue = new Queue<Task>();
  private readonly onEnd: () => void;

  constructor(engine: Engine, workflow: Shape, state: ScopeState, onEnd: () => void) {
    this.engine = engine;
    this.workflow = workflow;
    this.state = state;
    this.onEnd = onEnd;
    const { file, dialect, provider, model, effort, fallback, lenientLimits }: Workflow = workflow;
    this.provenance = { file, dialect, provider, model, effort, fallback, lenientLimits };
    this.freeSlots = workflow.shape === 'graph' ? workflow.maxParallel : 1;
  }

  record(fact: RunFact): void {
    this.engine.record({ ...fact, at: this.engine.now, scope: this.state.scope });
  }

  /** `begin` starts the tasks that the state calls for. */
  wake(begin: () => void): void {
    this.engine.later(() => {
      this.awake = true;
      if (needsPreparing(this))
        this.spawn(SETUP_NODE, prepare, (failed) => (failed && !this.stopping ? this.end(failed) : begin()));
      else begin();
      this.endIfStopped();
    });
  }

  /** `then` runs once the task has given up its slot. */
  spawn<Result>(node: string, work: (task: Task) => Work<Result>, then: (result: Result) => void): Task {
    const task = new Task(this, node, (own) => this.finish(own, work(own), then));
    this.tasks.set(node, task);
    task.nudge();
    return task;
  }

  private *finish<Result>(task: Task, work: Work<Result>, then: (result: Result) => void): Work<void> {
    const result = yield* work;
    this.drop(task);
    then(result);
    this.endIfStopped();
  }

  /** Abandons a task where it stands. */
  drop(task: Task): void {
    task.abandon();
    this.tasks.delete(task.node);
    this.releaseSlot(task);
  }

  /** Gives the task a slot, now or when one is free. With `regardless`, it had one before the run was woken. */
  requestSlot(task: Task, regardless = false): void {
    if (this.freeSlots <= 0 && !regardless) {
      this.slotQueue.push(task);
      return;
    }
    this.freeSlots--;
    task.holdsSlot = true;
  }

  releaseSlot(task: Task): void {
    if (!task.holdsSlot) return;
    task.holdsSlot = false;
    this.freeSlots++;
    while (this.freeSlots > 0) {
      const next = this.slotQueue.shift();
      if (!next) return;
      if (this.tasks.get(next.node) !== next) continue;
      this.requestSlot(next);
      next.nudge();
    }
  }

  /** Starts nothing more, and ends the run once its tasks have wound up. The first ending stands. */
  stop(ending: RunEnding, mode: Stop['mode'] = 'cancel'): void {
    if (this.state.ending || this.isClosing || (this.stopping && (this.stopping.mode !== 'drain' || mode === 'drain')))
      return;
    if (!this.state.stopping) this.record({ type: 'run.stopping', ...ending });
    this.stopping = { ending: this.state.stopping ?? ending, mode };
    for (const task of this.tasks.values()) task.halt(this.stopping);
    this.engine.later(() => this.endIfStopped());
  }

  private endIfStopped(): void {
    if (this.stopping && this.awake && this.tasks.size === 0) this.end(this.stopping.ending);
  }

  end(ending: RunEnding): void {
    if (this.state.ending || this.isClosing) return;
    if (this.state.workspace.worktree && this.engine.settings.workspace) {
      this.isClosing = true;
      this.spawn(
        SETUP_NODE,
        (task) => finish(task, ending),
        (final) => this.recordEnd(final),
      );
    } else this.recordEnd(ending);
  }

  private recordEnd(ending: RunEnding): void {
    this.record({ type: 'run.ended', ...ending });
    this.onEnd();
  }
}
