// What events change in a node's memory state. Only a node that has recalled or drafted something has one.
import type { Event } from '../events.ts';
import { isRepetition } from '../irreversible.ts';
import { nodeState, type ScopeState } from '../state.ts';

export function applyToMemory(state: ScopeState, event: Event): void {
  if (event.type === 'run.resumed' && event.from && state.shape === 'flow') {
    for (const { memory } of state.nodes.values()) if (memory) memory.recalled = memory.isOver = undefined;
  }
  if (!('node' in event)) return;
  if (event.type === 'memory.recalled' || event.type === 'memory.drafted')
    nodeState(state, event.node).memory ??= { repeats: 0 };
  const memory = state.nodes.get(event.node)?.memory;
  if (!memory) return;
  switch (event.type) {
    case 'memory.recalled': {
      const { query, limits, entries, count, visit } = event;
      memory.recalled = { query, limits, entries, count, visit };
      return;
    }
    case 'node.started':
      if (memory.isOver) Object.assign(memory, { repeats: memory.repeats + 1, isOver: undefined, recalled: undefined });
      return;
    case 'node.ended':
      if (event.next) memory.isOver = true;
      return;
    case 'node.reset':
      if (isRepetition(event.why)) memory.isOver = true;
      else if (event.why === 'from') memory.recalled = undefined;
  }
}
