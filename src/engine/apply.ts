import { applyToNode } from './apply-node.ts';
import type { Event, Fact, RunEvent } from './events.ts';
import { allBegun, keepItems, markBegun } from './irreversible.ts';
import { applyToMemory } from './memory/apply.ts';
import { nodeState, type RunState, type ScopeState } from './state.ts';
import { receive } from './waits/apply.ts';
import { applyToSetup, applyToWorkspace, forked, isWorkspaceFact } from './workspace/apply.ts';
import { SETUP_NODE, type WorkspaceFact } from './workspace/types.ts';

/** Applies one event. It needs no workflow, so a journal reads the same in any release. */
export function apply(run: RunState, event: Event): void {
  if (event.type === 'run.started') run.scopes.set(event.scope, begin(event));
  const state = run.scopes.get(event.scope);
  if (!state) return;
  state.clock++;
  applyToMemory(state, event);
  if (isWorkspaceFact(event)) applyToWorkspace(run, state, event);
  else if ('node' in event && event.node === SETUP_NODE) applyToSetup(state, event);
  else if ('node' in event) applyToNode(run, state, event);
  else applyToRun(run, state, event);
}

function begin(event: Fact<'run.started'>): ScopeState {
  return {
    scope: event.scope,
    shape: event.shape,
    call: event.call,
    inputs: event.inputs,
    arguments: event.arguments,
    clock: 0,
    resumedAt: 0,
    inputsChangedAt: 0,
    hash: event.hash,
    workspace: {},
    fromParent: event.fromParent,
    digests: new Map(event.outline.map((node) => [node.id, node.digest])),
    inherited: event.inherited,
    choices: event.consent ?? { rerun: [], assumeDone: [] },
    nodes: new Map(),
    convergeRound: 1,
    flow: {
      entered: false,
      steps: 0,
      jumpedAt: 0,
      taskSetAt: 0,
      variablesSetAt: new Map(),
      variables: new Map(),
      lists: new Map(),
    },
    spent: { turns: 0, costUsd: 0 },
  };
}

function applyToRun(run: RunState, state: ScopeState, event: Exclude<RunEvent, WorkspaceFact>): void {
  switch (event.type) {
    case 'run.resumed':
      resumed(state, event);
      return;
    case 'run.started':
      markBegun(state, event.fromParent?.begun ?? []);
      keepItems(state, event.fromParent?.items ?? {});
      return;
    case 'run.forked':
      forked(run);
      return;
    case 'run.paused':
    case 'run.continued':
      run.paused = event.type === 'run.paused';
      return;
    case 'run.stopping':
    case 'run.ended': {
      const { status, output, result, error, cancelsRoot, interruption } = event;
      state[event.type === 'run.ended' ? 'ending' : 'stopping'] = {
        status,
        output,
        result,
        error,
        cancelsRoot,
        interruption,
      };
      run.paused = false;
      return;
    }
    case 'signal.received':
      receive(run, event);
      return;
    case 'run.notice':
      return;
  }
}

function resumed(state: ScopeState, event: Fact<'run.resumed'>): void {
  const { consent: choices, defaults, from, fromParent, hash } = event;
  const named = new Set([...choices.rerun, ...choices.assumeDone]);
  // A choice is for this resume alone. If the run stops before it is used, the person must be asked again.
  if (named.size > 0)
    markBegun(
      state,
      allBegun(state).filter((address) => named.has(address)),
    );
  if (defaults) Object.assign(state, { inputs: { ...state.inputs, ...defaults }, inputsChangedAt: state.clock });
  if (state.shape === 'flow' && from) {
    Object.assign(state.flow, { at: from, entered: false, returnTo: undefined, jumpedAt: state.clock });
    nodeState(state, from).children = undefined;
    for (const node of state.nodes.values()) node.unfinished = node.waitingSince = undefined;
  }
  for (const { id, digest } of event.outline) {
    // The first release kept no digest of a flow's step, so there only the whole file can tell.
    const isSame = state.digests.has(id) && (state.digests.get(id) ?? (hash === state.hash && digest)) === digest;
    if (!isSame) nodeState(state, id).editedAt = state.clock;
    state.digests.set(id, digest);
  }
  const inherited = new Map(state.inherited);
  for (const [id, digest] of event.inherited ?? []) {
    if ((inherited.get(id) ?? digest) === digest) continue;
    const node = nodeState(state, id);
    node.inheritedAnewAt = [...(node.inheritedAnewAt ?? []), state.clock];
  }
  state.inherited = event.inherited ?? state.inherited;
  Object.assign(state, { ending: undefined, stopping: undefined, choices, fromParent, hash, resumedAt: state.clock });
}
