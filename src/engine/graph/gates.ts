import type { Graph, GraphNode, Program } from '../../workflow/model.ts';
import { childOf } from '../../workflow/units.ts';
import { outputChanged } from '../approval/changes.ts';
import type { Gates } from '../approval/gates.ts';
import { asksPerson, mayApprove, mayAsk } from '../approval/units.ts';
import { everBegunIn } from '../irreversible.ts';
import type { Reset } from '../resume-plan.ts';
import { isSettled, type NodeState, nodeState, type ScopeState } from '../state.ts';
import { Topology } from './topology.ts';
import { countsAsFailed } from './trigger.ts';

/** In a graph, a node rests on every gate above it that was approved. */
export class GraphGates implements Gates {
  readonly state: ScopeState;
  private readonly program: Program;
  private readonly topology: Topology;

  constructor(program: Program, graph: Graph, state: ScopeState) {
    this.program = program;
    this.topology = Topology.of(graph);
    this.state = state;
  }

  private of(id: string): NodeState {
    return nodeState(this.state, id);
  }

  unit(id: string): GraphNode {
    return this.topology.node(id);
  }

  before(node?: string): Set<string> {
    return node === undefined ? new Set(this.topology.graph.nodes.map(({ id }) => id)) : this.topology.before(node);
  }

  isUnsettledBefore(node: string): boolean {
    return [...this.before(node)].some((id) => !isSettled(this.of(id).status));
  }

  private gatesBefore(node?: string): string[] {
    // An earlier release asked before any interactive loop finished, and such an answer still counts.
    const endedApproved = ({ iteration, approval }: NodeState): unknown => iteration?.finished && approval;
    return [...this.before(node)].filter((id) => mayApprove(this.program, this.unit(id)) || endedApproved(this.of(id)));
  }

  passedBefore(node?: string): string[] {
    // A child that has failed reports all that was approved in it, because it may yet be assumed done.
    const counts = ({ status, approval }: NodeState): unknown =>
      approval && (status === 'succeeded' || node === undefined);
    return this.gatesBefore(node).filter((id) => counts(this.of(id)));
  }

  failedToAsk(node: string): string[] {
    return this.gatesBefore(node).filter((id) => this.of(id).changed && countsAsFailed(this.state, id));
  }

  wayTo(node: string): ReturnType<Gates['wayTo']> {
    const unfinished = [node, ...this.topology.groupsOf(node)];
    return [
      ...unfinished.map((id) => ({ id, editedAt: this.of(id).editedAt ?? 0, endedAt: 0 })),
      // An edit to a node that had finished changes nothing until that node runs again.
      ...[...this.before(node)].map((id) => ({
        id,
        editedAt: this.of(id).editedAtEnd ?? 0,
        endedAt: this.of(id).endedAt,
      })),
    ];
  }

  private changedAbove(id: string, since: number): string[] {
    return [...this.before(id)].filter((other) => this.of(other).changedAt > since);
  }

  subjectChanges(gate: string, since: number): string[] {
    return this.changedAbove(gate, since).map(outputChanged);
  }

  private hasBegun(ids: Iterable<string>): boolean {
    return [...ids].some((id) => everBegunIn(this.state, id, this.of(id)).length > 0);
  }

  /** A child can only be asked again by running it again. */
  canAskAgain(gate: string): boolean {
    return !childOf(this.program, this.unit(gate)) || !this.hasBegun([gate]);
  }

  /**
   * How to ask a gate again. A child, or a group or a loop that was given something else, starts afresh, unless that
   * would repeat something irreversible. Otherwise only the question is put again.
   */
  resetsFor(gate: string): Pick<Reset, 'node' | 'keep'>[] {
    const { topology } = this;
    const since = this.of(gate).approval?.openedAt ?? 0;
    const finished = [gate, ...topology.groupsOf(gate).filter((group) => isSettled(this.of(group).status))];
    const within = (id: string): Set<string> => topology.within([id]);
    const outermost = finished.findLast((id) => this.changedAbove(id, since).length > 0 && !this.hasBegun(within(id)));
    const top = outermost ?? (childOf(this.program, this.unit(gate)) ? gate : undefined);
    const afresh = top === undefined ? new Set<string>() : within(top);
    const kept = finished.filter((id) => !afresh.has(id));
    return [...[...afresh].map((node) => ({ node })), ...kept.map((node) => ({ node, keep: true as const }))];
  }

  /** A resume gives a new gate its turn, so one that was not asked was skipped, and would be again. */
  neverAsked(): undefined {
    return undefined;
  }

  resumePoint(node: string): string | undefined {
    return this.passedBefore(node)[0] ?? this.gatesBefore(node)[0];
  }

  awaitsAnswer(node: string): boolean {
    if (!this.topology.has(node)) return false;
    return asksPerson(this.unit(node)) || this.hasUnanswered(this.topology.within([node]));
  }

  hasUnanswered(among: Iterable<string> = this.before()): boolean {
    return [...among].some((id) => {
      const { status, afterFailure, approval, children, childrenAnswered } = this.of(id);
      const isOver = status === 'succeeded' || (status === 'skipped' && !afterFailure);
      const wasApproved = this.unit(id).kind === 'approval' && approval !== undefined && status !== 'pending';
      return mayAsk(this.program, this.unit(id)) && !isOver && !wasApproved && !(children && childrenAnswered);
    });
  }
}
