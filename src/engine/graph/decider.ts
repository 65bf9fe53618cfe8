import type { Graph, GraphNode } from '../../workflow/model.ts';
import { NODE_TRAITS } from '../../workflow/traits.ts';
import { toAskBeforeEnding } from '../approval/check.ts';
import type { Reopening } from '../approval/gates.ts';
import type { NodeEnding, NodeFact, ResetReason, RunEnding } from '../events.ts';
import type { Machine } from '../machine.ts';
import { isSettled, type NodeState, nodeState } from '../state.ts';
import type { Task, Work } from '../task.ts';
import type { GraphControl, GraphEnding } from './control.ts';
import { Frontier } from './frontier.ts';
import { GraphGates } from './gates.ts';
import { quotesRejection } from './kinds/approval.ts';
import { runNode, takesSlot } from './node.ts';
import { Topology } from './topology.ts';
import { countsAsFailed, describeFailures, skipByTrigger, unrescuedFailures } from './trigger.ts';

type ResetFact = Extract<NodeFact, { type: 'node.reset' }>;

export function wakeGraph(machine: Machine<Graph>): Machine {
  const decider = new GraphDecider(machine);
  machine.wake(() => decider.wake());
  return machine;
}

/** Decides which of a graph's nodes run, are skipped or run again, and how the graph ends. */
class GraphDecider implements GraphControl {
  readonly machine: Machine<Graph>;
  readonly topology: Topology;
  readonly frontier: Frontier;
  /** For a settled node, the node at or above it that stops everything below. */
  private readonly blockers = new Map<string, string>();
  private readonly approvals: string[];
  /** Nodes that wait for something above them to be answered or run again. */
  private readonly putOff = new Set<string>();

  constructor(machine: Machine<Graph>) {
    this.machine = machine;
    this.topology = Topology.of(machine.workflow);
    this.frontier = new Frontier(this.topology, (id) => machine.engine.later(() => this.consider(id)));
    this.approvals = machine.workflow.nodes.filter((node) => node.kind === 'approval').map((node) => node.id);
  }

  stateOf(id: string): NodeState {
    return nodeState(this.machine.state, id);
  }

  wake(): void {
    const { nodes } = this.machine.workflow;
    const live = nodes.filter(({ parent }) => parent === undefined || !isSettled(this.stateOf(parent).status));
    this.frontier.reopen(live.map((node) => node.id));
    for (const node of nodes) {
      const state = this.stateOf(node.id);
      if (state.status !== 'running') continue;
      const task = this.spawn(node);
      if (takesSlot(node) && (state.open ? state.open.kind === 'step' : !state.retryDue))
        this.machine.requestSlot(task, true);
    }
    this.endIfSettled();
  }

  private record(id: string, fact: NodeFact, visit = this.stateOf(id).visit, attempt = this.stateOf(id).attempt): void {
    const { engine, state } = this.machine;
    engine.record({ at: engine.now, ...fact, scope: state.scope, node: id, visit, attempt });
  }

  private consider(id: string): void {
    if (!this.frontier.isReady(id) || this.machine.tasks.has(id) || this.machine.stopping) return;
    const node = this.topology.node(id);
    if (isSettled(this.stateOf(id).status)) {
      this.settle(node);
      return;
    }
    const skip = this.skipByBlock(node) ?? skipByTrigger(this.machine.state, node);
    if (!skip) this.spawn(node);
    else if (!this.stateOf(id).reworkDue) this.ended(node, skip);
    else this.ended(node, { status: 'failed', error: `It was rejected, and cannot ask again. ${skip.reason}` });
  }

  private spawn(node: GraphNode): Task {
    const then = (ending: GraphEnding | undefined): void => ending && this.ended(node, ending);
    const task = this.machine.spawn(node.id, (own) => runNode(own, node, this), then);
    const repeats = (id: string): boolean => NODE_TRAITS[this.topology.node(id).kind].repeats === true;
    task.groups = this.topology.groupsOf(node.id);
    task.loop = [node.id, ...this.topology.groupsOf(node.id)].find(repeats);
    return task;
  }

  private blockerAbove({ dependsOn }: GraphNode): string | undefined {
    return this.blockers.size === 0 ? undefined : dependsOn.map((id) => this.blockers.get(id)).find(Boolean);
  }

  /** The skip of a node that may not run whatever its rule says. */
  private skipByBlock(node: GraphNode): NodeEnding | undefined {
    const skip = (by: string, reason: string): NodeEnding => ({
      status: 'skipped',
      reason,
      cause: { kind: 'blocked', nodes: [by] },
      afterFailure: countsAsFailed(this.machine.state, by) || undefined,
    });
    if (node.parent !== undefined && isSettled(this.stateOf(node.parent).status)) {
      return skip(node.parent, `Its group "${node.parent}" did not run it.`);
    }
    const blocker = this.blockerAbove(node);
    if (blocker) {
      const cancelled = this.stateOf(blocker).status === 'cancelled';
      return skip(blocker, `"${blocker}" ${cancelled ? 'cancelled its branch' : 'must pass again, and did not'}.`);
    }
    const check = this.unconverged();
    const isRest = node.parent === undefined && !this.topology.converging.has(node.id);
    return check && isRest && node.triggerRule !== 'all_done' ? skip(check, `"${check}" did not converge.`) : undefined;
  }

  private unconverged(): string | undefined {
    const check = this.machine.workflow.converge?.check;
    return check !== undefined && this.stateOf(check).status !== 'succeeded' ? check : undefined;
  }

  private ended(node: GraphNode, { rework, ...ending }: GraphEnding): void {
    this.record(node.id, { type: 'node.ended', kind: node.kind, ...ending });
    if (this.machine.stopping) return;
    if (rework) {
      const quoted = quotesRejection(this.topology, rework);
      this.repeat(rework, 'rework', { rejection: this.stateOf(node.id).rejection, quoted });
    } else if (node.id !== this.unconverged() || !this.convergeAgain(node.id)) {
      this.settle(node);
    }
  }

  private convergeAgain(check: string): boolean {
    const { workflow, state } = this.machine;
    if (state.convergeRound < (workflow.converge?.maxRounds ?? 0)) {
      this.repeat([...this.topology.converging], 'converge', { round: state.convergeRound + 1 });
      return true;
    }
    if (workflow.converge?.onExhaust !== 'approval' || this.stateOf(check).why === 'exhausted') return false;
    const fact = { type: 'node.reset', kind: this.topology.node(check).kind, why: 'exhausted' } as const;
    this.record(check, fact, this.stateOf(check).visit + 1, 0);
    this.spawn(this.topology.node(check));
    return true;
  }

  private settle(node: GraphNode): void {
    const { status, why } = this.stateOf(node.id);
    const blocks = status === 'cancelled' || (why === 'always_run' && status !== 'succeeded');
    const blocker = this.blockerAbove(node) ?? (blocks ? node.id : undefined);
    if (blocker) this.blockers.set(node.id, blocker);
    else this.blockers.delete(node.id);
    this.frontier.settle(node.id);
    for (const id of this.putOff) {
      this.machine.tasks.get(id)?.nudge();
      this.machine.engine.later(() => this.consider(id));
    }
    this.putOff.clear();
    if (node.parent !== undefined) this.machine.tasks.get(node.parent)?.nudge();
    this.endIfSettled();
  }

  private reset(id: string, fact: Omit<ResetFact, 'type' | 'kind'>): void {
    const task = this.machine.tasks.get(id);
    if (task) this.machine.drop(task);
    const { kind } = this.topology.node(id);
    if (this.stateOf(id).status === 'running') {
      const reason = 'What it asked about is being reworked.';
      this.record(id, { type: 'node.ended', kind, status: 'cancelled', reason });
    }
    this.record(id, { ...fact, type: 'node.reset', kind }, this.stateOf(id).visit + 1, 0);
  }

  private reopen(ids: string[]): void {
    for (const id of this.frontier.reopen(ids)) {
      const waiter = this.machine.tasks.get(id);
      if (waiter && waiter.state.status === 'pending') this.machine.drop(waiter);
    }
  }

  repeat(
    ids: string[],
    why: ResetReason,
    given: Pick<ResetFact, 'round' | 'group' | 'rejection' | 'quoted'> = {},
  ): void {
    const again = this.topology.within(ids);
    const outlived = why === 'rework' ? this.approvalsBelow(again) : [];
    for (const id of again) this.reset(id, { why, ...given });
    for (const id of outlived) this.reset(id, { why: this.stateOf(id).status === 'succeeded' ? 'recheck' : 'stale' });
    this.reopen([...again, ...outlived]);
  }

  private get gates(): GraphGates {
    const { engine, workflow, state } = this.machine;
    return new GraphGates(engine.program, workflow, state);
  }

  *awaitAncestors(task: Task): Work<void> {
    const { open, children } = task.state;
    // What has been asked already must go on listening for its answer.
    if (this.approvals.length === 0 || open || [...(children?.values() ?? [])].some(({ ending }) => !ending)) return;
    while (this.gates.isUnsettledBefore(task.node)) {
      task.checkStop();
      this.machine.releaseSlot(task);
      this.putOff.add(task.node);
      yield;
    }
  }

  askAgain(reopenings: Reopening[], waiter?: string): void {
    if (waiter !== undefined) this.putOff.add(waiter);
    const { gates } = this;
    const resets = new Map<string, true | undefined>();
    for (const { gate, changed } of reopenings) {
      for (const { node, keep } of gates.resetsFor(gate))
        resets.set(node, resets.has(node) ? keep && resets.get(node) : keep);
      this.record(gate, { type: 'gate.outdated', changed });
    }
    for (const [id, keep] of resets) this.reset(id, { why: 'stale', keep });
    // A group that opens again passes through its finished members.
    this.reopen([...this.topology.within(resets.keys())]);
  }

  /** Other approvals, open or given, of outputs that rework is about to replace. */
  private approvalsBelow(again: Set<string>): string[] {
    if (this.approvals.length < 2) return [];
    const below = this.topology.below(again);
    return this.approvals.filter((id) => {
      const { status, open } = this.stateOf(id);
      // A gate in a finished group is left to the approval check, which opens the group again.
      const inPlay = this.topology.groupsOf(id).every((group) => !isSettled(this.stateOf(group).status));
      return below.has(id) && !again.has(id) && inPlay && (open?.kind === 'gate' || status === 'succeeded');
    });
  }

  private endIfSettled(): void {
    if (!this.frontier.isEmpty || this.machine.stopping) return;
    const ending = this.verdict();
    const outdated = ending.status === 'succeeded' ? toAskBeforeEnding(this.machine) : [];
    if (outdated.length > 0) this.askAgain(outdated);
    else this.machine.end(ending);
  }

  private verdict(): RunEnding {
    const { workflow, state } = this.machine;
    const outer = workflow.nodes.filter((node) => node.parent === undefined).map((node) => node.id);
    const succeeded = (id: string): boolean => this.stateOf(id).status === 'succeeded';
    const returns = workflow.returns ?? outer.findLast(succeeded);
    const output = returns !== undefined && succeeded(returns) ? this.stateOf(returns).output : undefined;
    const failures = unrescuedFailures(this.topology, state, outer);
    const check = this.unconverged();
    const errors = [
      ...(check ? [`"${check}" did not succeed in ${state.convergeRound} rounds.`] : []),
      ...(failures.length > 0 ? [describeFailures(state, failures)] : []),
    ];
    return errors.length > 0 ? { status: 'failed', output, error: errors.join(' ') } : { status: 'succeeded', output };
  }
}
