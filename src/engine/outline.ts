import type { Workflow } from '../workflow/model.ts';
import type { OutlineNode } from './events.ts';

export function outlineOf(workflow: Workflow): OutlineNode[] {
  if (workflow.shape === 'graph') {
    return workflow.nodes.map(({ id, kind, dependsOn, parent, irreversible, digest }) => ({
      id,
      kind,
      dependsOn,
      parent,
      irreversible,
      digest,
    }));
  }
  return workflow.steps.map(({ id, type, name, transitions, irreversible, digest }) => ({
    id,
    kind: type,
    name,
    next: transitions.map(({ to, label }) => ({ to, label })),
    irreversible,
    digest,
  }));
}
