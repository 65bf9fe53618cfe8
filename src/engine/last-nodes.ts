import type { Program } from '../workflow/model.ts';
import { isSettled, type RunState } from './state.ts';

/** Whether a run ends once the nodes that are running have, with nothing more to start. */
export function isOnLastNodes({ root }: Program, run: RunState): boolean {
  const state = run.scopes.get('');
  if (!state) return false;
  if (root.shape === 'graph') {
    return root.nodes.every((node) => {
      const status = state.nodes.get(node.id)?.status ?? 'pending';
      return isSettled(status) || (status === 'running' && !('call' in node || 'until' in node));
    });
  }
  const step = root.steps.find(({ id }) => id === state.flow.at);
  const ends = new Set(root.steps.flatMap(({ id, type }) => (type === 'end' || type === 'stop' ? id : [])));
  return step !== undefined && !('call' in step) && step.transitions.every(({ to }) => ends.has(to));
}
