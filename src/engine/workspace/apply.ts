// How events change what the state holds about files.
import type { Event } from '../events.ts';
import { nodeState, type RunState, type ScopeState } from '../state.ts';
import { SETUP_NODE, type WorkspaceFact, type WorkspaceState } from './types.ts';

const TYPES: Record<WorkspaceFact['type'], true> = {
  'checkpoint.taken': true,
  'workspace.assigned': true,
  'worktree.opened': true,
  'worktree.closed': true,
  'changes.gathered': true,
  'restore.requested': true,
  'merge.started': true,
  'merge.undone': true,
  'files.restored': true,
};

export function isWorkspaceFact<Fact extends { type: string }>(fact: Fact): fact is Fact & WorkspaceFact {
  return Object.hasOwn(TYPES, fact.type);
}

export function applyToWorkspace(run: RunState, state: ScopeState, event: Event & WorkspaceFact): void {
  const holder = 'node' in event ? nodeState(state, event.node) : state;
  holder.workspace ??= {};
  const own: WorkspaceState = holder.workspace;
  switch (event.type) {
    case 'checkpoint.taken':
      if (event.when === 'start') state.workspace.isPrepared = true;
      if (event.when === 'before') own.span = { before: event.id };
      if (event.when === 'after') own.span = own.merging = undefined;
      return;
    case 'workspace.assigned': {
      const goesOn = state.workspace.name !== undefined || undefined;
      state.workspace = { name: event.workspace, plan: event.plan, goesOn };
      return;
    }
    case 'worktree.opened':
      own.worktree = { name: event.workspace, base: event.base, branch: event.branch };
      // An unfinished turn would go on believing that its edits are there.
      if ('node' in event) nodeState(state, event.node).unfinished = undefined;
      else state.workspace.isPrepared = true;
      return;
    case 'worktree.closed':
      own.worktree = undefined;
      if (!('node' in event)) state.workspace.aside = event.aside;
      return;
    case 'changes.gathered':
      own.asides = event.asides;
      return;
    case 'merge.started':
    case 'merge.undone':
      own.merging = event.type === 'merge.started' || undefined;
      return;
    case 'restore.requested':
      state.workspace.restoring = { since: event.since, to: event.to };
      return;
    case 'files.restored':
      state.workspace.restoring = undefined;
      for (const { nodes } of run.scopes.values()) for (const node of nodes.values()) node.unfinished = undefined;
      return;
  }
}

/** The setup is shown as a node, but it is no part of the graph or the flow. */
export function applyToSetup(state: ScopeState, event: Extract<Event, { node: string }>): void {
  if (event.type !== 'node.started' && event.type !== 'node.ended') return;
  const status = event.type === 'node.ended' ? event.status : 'running';
  Object.assign(nodeState(state, SETUP_NODE), { status, visit: event.visit, attempt: event.attempt });
}

/** A fork has a new worktree, and none of the worktrees that the nodes of the first run held open, nor its signals. */
export function forked(run: RunState): void {
  run.signals.unused.clear();
  run.signals.ids.clear();
  for (const state of run.scopes.values()) {
    state.forkedAt = state.clock;
    Object.assign(state.workspace, { worktree: undefined, isPrepared: false });
    for (const [id, node] of state.nodes) {
      node.workspace &&= { asides: node.workspace.asides };
      if (id === SETUP_NODE) node.status = 'skipped';
    }
  }
}
