// How a child's start and end change the node that started it.
import type { ChildEnding, Fact } from './events.ts';
import { keepItems, useChoices } from './irreversible.ts';
import { addressOf } from './scope.ts';
import { type Approval, joinApprovals, type NodeState, type RunState, type ScopeState } from './state.ts';

export function childStarted(state: ScopeState, node: NodeState, event: Fact<'child.started'>): void {
  const { index, child, digest, item, visit, attempt } = event;
  node.children ??= new Map();
  const known = node.children.get(index);
  const startedAt = known?.scope === child ? known.startedAt : state.clock;
  node.children.set(index, { scope: child, digest, item, visit, attempt, startedAt, resumedAt: state.clock });
  node.childCount = event.of;
  useChoices(state, (address) => address.startsWith(addressOf(child, '')));
}

/** The first release did not say what a child had had approved, but the child's own state can. */
function approvalIn(child: ScopeState | undefined): ChildEnding['approval'] {
  const joined = joinApprovals([...(child?.nodes.values() ?? [])].flatMap(({ approval }) => approval ?? []));
  return joined && { byPerson: joined.byPerson, sinceResume: false };
}

export function childEnded(run: RunState, state: ScopeState, node: NodeState, event: Fact<'child.ended'>): void {
  const { index, status, output, result, error, cancelsRoot, irreversible, unfinished, unanswered, aside } = event;
  const child = node.children?.get(index);
  const approval = unanswered === undefined ? approvalIn(run.scopes.get(event.child)) : event.approval;
  if (child)
    child.ending = {
      status,
      output,
      result,
      error,
      cancelsRoot,
      irreversible,
      unfinished,
      approval,
      unanswered,
      aside,
    };
  if (irreversible.length > 0) {
    node.beganBelow ??= new Map();
    node.beganBelow.set(index, irreversible);
    keepItems(state, { ...event.items, ...(child?.item && { [addressOf(event.child, '')]: child.item }) });
  }
  if (status !== 'succeeded') return;
  run.scopes.delete(event.child);
  if (event.list === undefined) return;
  const list = state.flow.lists.get(event.list);
  list?.completed.set(event.position ?? index, result ?? output);
  if (list && aside) list.asides = (list.asides ?? new Map()).set(event.position ?? index, aside);
}

/** A node whose children have gates has the approvals that were given in them. */
export function adoptApprovals(node: NodeState): void {
  const children = [...(node.children?.values() ?? [])];
  const approvals = children.flatMap(({ ending, startedAt, resumedAt }): Approval[] => {
    if (!ending?.approval) return [];
    const { byPerson, files, sinceResume } = ending.approval;
    return [{ byPerson, files, openedAt: sinceResume ? resumedAt : startedAt }];
  });
  const isAnswered = children.every(({ ending }) => ending?.unanswered === false);
  node.childrenAnswered = isAnswered && children.length >= (node.childCount ?? 1);
  node.approval = joinApprovals(approvals);
  if (node.status === 'succeeded') node.changed = undefined;
}
