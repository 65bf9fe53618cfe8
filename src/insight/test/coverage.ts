// Which nodes and branches the cases reached. A workflow is counted once, whichever test files ran it.

import type { Event } from '../../engine/events.ts';
import type { Member } from '../../runtime/stand-ins/names.ts';
import type { Program, Workflow } from '../../workflow/model.ts';
import { unitsById } from '../../workflow/units.ts';
import type { Coverage } from '../types.ts';
import type { Trace } from './simulate.ts';

const wayOf = ({ to, label }: { to: string; label?: string }): string => label ?? `to ${to}`;

function branchesOf(member: Member): string[] {
  if ('transitions' in member) return member.transitions.length > 1 ? member.transitions.map(wayOf) : [];
  return [
    ...(member.when ? ['when true', 'when false'] : []),
    ...('onReject' in member && member.onReject ? ['rejected'] : []),
  ];
}

function branchTaken(event: Event): string | undefined {
  if (event.type === 'node.started') return 'when true';
  if (event.type === 'gate.answered') return event.approved ? undefined : 'rejected';
  if (event.type !== 'node.ended') return undefined;
  return event.cause?.kind === 'when' ? 'when false' : event.next && wayOf(event.next);
}

export class CoverageCounter {
  private readonly byFile = new Map<string, { workflow: Workflow; taken: Map<string, Set<string>> }>();

  include({ root, children }: Program): void {
    for (const workflow of [root, ...Object.values(children)])
      if (!this.byFile.has(workflow.file)) this.byFile.set(workflow.file, { workflow, taken: new Map() });
  }

  count({ events, workflows }: Trace): void {
    for (const event of events) {
      const branch = branchTaken(event);
      if (branch === undefined || !('node' in event)) continue;
      const taken = this.byFile.get(workflows.get(event.scope)?.file ?? '')?.taken;
      taken?.set(event.node, (taken.get(event.node) ?? new Set<string>()).add(branch));
    }
  }

  report(): Coverage[] {
    return [...this.byFile].map(([file, { workflow, taken }]) => {
      const members = [...unitsById(workflow).values()];
      const branches = members.flatMap((member) => branchesOf(member).map((branch) => ({ node: member.id, branch })));
      return {
        workflow: workflow.name,
        file,
        nodes: members.length,
        branches: branches.length,
        unreachedNodes: members.map(({ id }) => id).filter((id) => !taken.get(id)?.has('when true')),
        unreachedBranches: branches.filter(({ node, branch }) => !taken.get(node)?.has(branch)),
      };
    });
  }
}
