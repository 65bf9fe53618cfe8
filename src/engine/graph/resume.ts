import type { Graph } from '../../workflow/model.ts';
import { wasEdited } from '../approval/changes.ts';
import type { ResetReason } from '../events.ts';
import { ResumeRefused } from '../failure.ts';
import { everBegunIn, isRepetition, unfinishedIn } from '../irreversible.ts';
import type { Reset, ResumePlan } from '../resume-plan.ts';
import { type NodeState, nodeState, type ScopeState } from '../state.ts';
import { reach, Topology } from './topology.ts';
import { unrescuedFailures } from './trigger.ts';

class Plan {
  readonly resets = new Map<string, Reset>();
  readonly topology: Topology;
  readonly state: ScopeState;
  readonly ids: string[];

  constructor(graph: Graph, state: ScopeState) {
    this.topology = Topology.of(graph);
    this.state = state;
    this.ids = graph.nodes.map((node) => node.id);
  }

  of(id: string): NodeState {
    return nodeState(this.state, id);
  }

  /** The first reason given for a node stands. */
  reset(ids: Iterable<string>, why: ResetReason, extra: Pick<Reset, 'keep' | 'round' | 'changed'> = {}): void {
    for (const id of ids) {
      if (!this.resets.has(id)) this.resets.set(id, { node: id, kind: this.topology.node(id).kind, why, ...extra });
    }
  }

  willRun(id: string): boolean {
    return this.resets.has(id) || this.of(id).status === 'pending';
  }

  editedAt(id: string): number {
    const editedNow = this.state.digests.get(id) !== this.topology.node(id).digest;
    return editedNow ? Number.POSITIVE_INFINITY : (this.of(id).editedAt ?? 0);
  }
}

/** Nodes that succeeded on the news of a failure which failed the run. */
function collectors(plan: Plan): string[] {
  const dependants = (id: string): string[] => plan.topology.dependantsOf(id).map((node) => node.id);
  const failures = unrescuedFailures(plan.topology, plan.state, plan.ids).filter(
    (id) => plan.of(id).why !== 'always_run' && !plan.of(id).cut,
  );
  const bad = reach(failures, (id) => dependants(id).filter((other) => plan.of(other).afterFailure));
  return [...bad].flatMap(dependants).filter((id) => plan.of(id).status === 'succeeded');
}

function resetUnfinished(plan: Plan): void {
  const { topology, state } = plan;
  const { converge } = topology.graph;
  if (converge && plan.of(converge.check).status !== 'succeeded' && state.convergeRound >= converge.maxRounds) {
    const check = plan.of(converge.check);
    const roundWasCut =
      check.status === 'pending' || check.cut || (check.status === 'cancelled' && check.why !== 'exhausted');
    if (check.cut && check.why === 'exhausted') plan.reset([converge.check], 'exhausted');
    if (!roundWasCut) plan.reset(topology.converging, 'resume', { round: 1 });
  }
  for (const id of plan.ids) {
    if (plan.of(id).exhausted) plan.reset(topology.within([id]), 'resume');
  }
  plan.reset(topology.below(collectors(plan)), 'collector');
}

/** An approval that was given is asked again if a node below it that has yet to run was edited since. */
function resetStaleApprovals(plan: Plan, given: string[]): void {
  const edited = plan.ids.filter((id) => plan.willRun(id) && plan.editedAt(id) > 0);
  const latestEditBelow = new Map<string, string>();
  const unseenAbove = (id: string): string[] =>
    [...plan.topology.parentsOf(id), ...plan.topology.membersOf(id)].filter((other) => !latestEditBelow.has(other));
  for (const id of edited.sort((a, b) => Math.sign(plan.editedAt(b) - plan.editedAt(a)) || 0)) {
    const parents = plan.topology.parentsOf(id).filter((other) => !latestEditBelow.has(other));
    for (const above of reach(parents, unseenAbove)) latestEditBelow.set(above, id);
  }
  for (const id of given) {
    const latest = latestEditBelow.get(id);
    const isStale = latest !== undefined && plan.editedAt(latest) > (plan.of(id).approval?.openedAt ?? 0);
    if (isStale) plan.reset([id], 'stale', { changed: [wasEdited(latest)] });
  }
}

export function planGraphResume(graph: Graph, state: ScopeState, from?: string): ResumePlan {
  const plan = new Plan(graph, state);
  const { topology } = plan;
  if (from !== undefined && !topology.has(from)) {
    throw new ResumeRefused(
      `"${graph.name}" has no node "${from}". Its nodes are: ${plan.ids.slice(0, 30).join(', ')}.`,
    );
  }
  const hadPassed = (id: string): boolean => plan.of(id).status === 'succeeded' || plan.of(id).why === 'always_run';
  const always = plan.ids.filter((id) => topology.node(id).alwaysRun && hadPassed(id));
  plan.reset(always, 'always_run');
  plan.reset(topology.within(always), 'resume');
  if (from !== undefined) plan.reset(topology.below([from]), 'from');

  // A success from before a node became an approval is nobody's yes.
  const isUnasked = (id: string): boolean =>
    topology.node(id).kind === 'approval' && plan.of(id).status === 'succeeded' && !plan.of(id).approval;
  plan.reset(
    plan.ids.filter((id) => isUnasked(id) && plan.editedAt(id) === Number.POSITIVE_INFINITY),
    'stale',
  );

  const hadSucceeded = state.ending?.status === 'succeeded';
  if (!hadSucceeded) resetUnfinished(plan);
  const given = plan.ids.filter(
    (id) => topology.node(id).kind === 'approval' && plan.of(id).approval && !plan.resets.has(id),
  );
  const inFinishedGroup = (id: string): boolean =>
    topology.groupsOf(id).some((group) => plan.of(group).status === 'succeeded');
  const unfinished = plan.ids.filter(
    (id) => !['pending', 'succeeded'].includes(plan.of(id).status) && !inFinishedGroup(id),
  );
  if (!hadSucceeded)
    plan.reset(
      unfinished.filter((id) => !given.includes(id)),
      'resume',
      { keep: true },
    );

  resetStaleApprovals(plan, given);
  const belowRerun = given.length > 0 ? topology.below(plan.ids.filter((id) => plan.willRun(id))) : new Set();
  plan.reset(
    given.filter((id) => belowRerun.has(id) || plan.of(id).status !== 'succeeded'),
    'recheck',
  );
  // A finished group opens again for a member that has to run.
  for (const id of plan.ids.filter((other) => plan.willRun(other))) {
    plan.reset(
      topology.groupsOf(id).filter((group) => !plan.willRun(group)),
      'resume',
      { keep: true },
    );
  }

  const again = plan.ids
    .filter((id) => plan.willRun(id))
    .flatMap((id) => {
      const { children, why } = plan.of(id);
      const goesOn = plan.resets.has(id) ? plan.resets.get(id)?.keep : children !== undefined || isRepetition(why);
      return (goesOn ? unfinishedIn : everBegunIn)(state, id, plan.of(id));
    });
  const notices = plan.ids
    .filter(
      (id) => !plan.willRun(id) && plan.of(id).status === 'succeeded' && plan.editedAt(id) === Number.POSITIVE_INFINITY,
    )
    .map(
      (id) => `"${id}" was edited after it succeeded. It keeps its output; resume with --from ${id} to run it again.`,
    );
  return { resets: [...plan.resets.values()], again, notices };
}
