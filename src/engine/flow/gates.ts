import type { Reference } from '../../expression/types.ts';
import type { Flow, Program, Step } from '../../workflow/model.ts';
import { outputChanged } from '../approval/changes.ts';
import type { Gates } from '../approval/gates.ts';
import { isGate, mayApprove, mayAsk, templatesOf } from '../approval/units.ts';
import { reach } from '../graph/topology.ts';
import { everBegunIn } from '../irreversible.ts';
import { type NodeState, nodeState, type ScopeState } from '../state.ts';
import { approvedExits, stepsBefore, stepsOf } from './route.ts';

/** In a flow, a step rests on the last gate that was passed on the route to it. */
export class FlowGates implements Gates {
  readonly state: ScopeState;
  private readonly program: Program;
  private readonly flow: Flow;

  constructor(program: Program, flow: Flow, state: ScopeState) {
    this.program = program;
    this.flow = flow;
    this.state = state;
  }

  private of(id: string): NodeState {
    return nodeState(this.state, id);
  }

  unit(id: string): Step {
    const step = stepsOf(this.flow).get(id);
    if (!step) throw new Error(`The flow has no step "${id}".`);
    return step;
  }

  private exits(id: string): string[] {
    return this.unit(id).transitions.map(({ to }) => to);
  }

  /** The steps that lead to this one, going back no further than those for which `stopsAt` holds. */
  private leadingTo(node: string, stopsAt: (id: string) => boolean = () => false): Set<string> {
    return reach(stepsBefore(this.flow, node), (id) => (stopsAt(id) ? [] : stepsBefore(this.flow, id)));
  }

  before(node?: string): Set<string> {
    return node === undefined ? new Set(stepsOf(this.flow).keys()) : this.leadingTo(node);
  }

  isUnsettledBefore(): boolean {
    return false;
  }

  /** A flow does not come back from a gate that failed. */
  failedToAsk(): string[] {
    return [];
  }

  /** What follows the gate's approval, up to the node, or up to a gate that has not been asked since. */
  private following(gate: string, node?: string): Set<string> {
    const isAskedSince = (id: string): boolean => this.of(id).endedAt > this.of(gate).endedAt;
    const stops = (id: string): boolean => id === node || id === gate || (isGate(this.unit(id)) && !isAskedSince(id));
    return reach(approvedExits(this.unit(gate)), (id) => (stops(id) ? [] : this.exits(id)));
  }

  passedBefore(node?: string): string[] {
    const { jumpedAt } = this.state.flow;
    const visited = [...this.before(node)].filter(
      (id) => id !== node && this.of(id).endedAt > 0 && mayApprove(this.program, this.unit(id)),
    );
    // The file may lead on from a rejection. A `--from` that went round one may not.
    const counts = (id: string): boolean => {
      const { approval, endedAt, status } = this.of(id);
      return approval !== undefined || (jumpedAt > endedAt && (isGate(this.unit(id)) || status !== 'succeeded'));
    };
    const latest = visited.sort((a, b) => this.of(b).endedAt - this.of(a).endedAt).filter(counts);
    const leadsHere = (id: string): boolean => node === undefined || this.following(id, node).has(node);
    return latest.filter(leadsHere).slice(0, 1);
  }

  private between(node: string, gate?: string): string[] {
    const leading = [...this.leadingTo(node, (id) => id === gate)].filter((id) => id !== node && id !== gate);
    const following = gate === undefined ? undefined : this.following(gate, node);
    return leading.filter((id) => following?.has(id) ?? true);
  }

  wayTo(node: string, gate?: string): ReturnType<Gates['wayTo']> {
    const since = gate === undefined ? 0 : this.of(gate).endedAt;
    return [node, ...this.between(node, gate)].map((id) => {
      const { editedAt = 0, editedAtEnd = 0, endedAt } = this.of(id);
      // An edit to a step that had finished changes nothing until that step runs again.
      return { id, endedAt, editedAt: id !== node && endedAt > since ? editedAtEnd : editedAt };
    });
  }

  subjectChanges(gate: string, since: number, node?: string): string[] {
    const { variablesSetAt, taskSetAt } = this.state.flow;
    const hasChanged = (id: string): boolean => id !== gate && this.of(id).changedAt > since;
    // In a cycle the steps below a gate lead to it as well. What they give is the gate's concern only if it reads that.
    const below = node === undefined ? this.following(gate) : new Set([node, ...this.between(node, gate)]);
    const above = [...this.before(gate)].filter((id) => !below.has(id));
    const read = ({ from, written }: Reference): string[] => {
      if ('node' in from) return hasChanged(from.node) ? [outputChanged(from.node)] : [];
      const setAt = from.kind === 'variable' ? variablesSetAt.get(from.name) : from.kind === 'task' ? taskSetAt : 0;
      return (setAt ?? 0) > since ? [`${written} has changed.`] : [];
    };
    const references = templatesOf(this.unit(gate)).flatMap((parts) =>
      parts.filter((part) => typeof part !== 'string'),
    );
    return [...new Set([...above.filter(hasChanged).map(outputChanged), ...references.flatMap(read)])];
  }

  /** A child can only be asked again by running it again, and a list that has been worked through starts none. */
  canAskAgain(gate: string): boolean {
    const { type } = this.unit(gate);
    return type === 'gate' || (type === 'sub_workflow' && everBegunIn(this.state, gate, this.of(gate)).length === 0);
  }

  /** The steps that lead to the node with no gate in between, and the gates at which those routes begin. */
  private ungatedBefore(node: string): string[] {
    return [...this.leadingTo(node, (id) => mayApprove(this.program, this.unit(id)))];
  }

  neverAsked(node: string): string | undefined {
    const [only, other] = this.ungatedBefore(node).filter(
      (id) => id !== node && mayApprove(this.program, this.unit(id)),
    );
    return only !== undefined && other === undefined && isGate(this.unit(only)) ? only : undefined;
  }

  resumePoint(node: string): string | undefined {
    const past = this.ungatedBefore(node).filter((id) => !mayApprove(this.program, this.unit(id)));
    const visited = [...this.before(node)].filter((id) => id !== node && this.of(id).visit > 0 && !past.includes(id));
    return visited.sort((a, b) => this.of(b).endedAt - this.of(a).endedAt)[0];
  }

  awaitsAnswer(node: string): boolean {
    if (!stepsOf(this.flow).has(node)) return false;
    const { children, childrenAnswered } = this.of(node);
    return mayAsk(this.program, this.unit(node)) && !(children && childrenAnswered);
  }

  hasUnanswered(): boolean {
    const { flow, ending } = this.state;
    if (ending?.status === 'succeeded' || flow.at === undefined || !stepsOf(this.flow).has(flow.at)) return false;
    return [...reach([flow.at], (id) => this.exits(id))].some((id) => this.awaitsAnswer(id));
  }
}
