// How a step changes its flow's variables and task lists.
import type { FlowChange } from '../events.ts';
import type { ScopeState } from '../state.ts';
import { sameValue } from '../value.ts';

export function applyFlowChange({ flow, clock }: ScopeState, what: FlowChange): void {
  if (what.kind === 'variable') {
    if (!sameValue(flow.variables.get(what.name), what.value)) flow.variablesSetAt.set(what.name, clock);
    flow.variables.set(what.name, what.value);
  } else if (what.kind === 'list') {
    flow.lists.set(what.name, { items: what.items, count: what.count, done: 0, completed: new Map() });
    flow.latestList = what.name;
  } else {
    const list = flow.lists.get(what.name);
    if (!list) return;
    list.done = what.done;
    if (list.done === list.count) list.completed.clear();
    flow.taskSetAt = clock;
    flow.task = what.current && { list: what.name, items: list.items, index: what.done };
  }
}
