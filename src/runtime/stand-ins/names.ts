// How a case names a node: by its id or name anywhere, or by a path through the nodes that start children.
import type { Key } from '../../engine/events.ts';
import { addressOf, callersOf } from '../../engine/scope.ts';
import type { GraphNode, Program, Step, Workflow } from '../../workflow/model.ts';
import { childNamed, unitsById } from '../../workflow/units.ts';

export type Member = GraphNode | Step;

export function workflowCalled(program: Program, call: string | undefined): Workflow | undefined {
  return call === undefined ? program.root : childNamed(program, call);
}

export const aliasOf = (member: Member): string => ('localId' in member ? member.localId : member.name);
export const kindOf = (member: Member): string => ('kind' in member ? member.kind : member.type);
export const withoutIndexes = (address: string): string => address.replaceAll(/\[\d+\]\//g, '/');

/** The names of a node in a scope, the most particular first: `each[2]/send`, `each/send`, `send`. */
export function namesOf(scope: string, member: Member): string[] {
  const own = [member.id, aliasOf(member)];
  if (scope === '') return own;
  const path = addressOf(scope, '');
  return [path, withoutIndexes(path), ''].flatMap((prefix) => own.map((name) => prefix + name));
}

/** The names of the node that an event or an effect is of. There are none if it is no node of the file. */
export function namesAt(program: Program, { scope, node }: Pick<Key, 'scope' | 'node'>): string[] {
  let workflow: Workflow | undefined = program.root;
  for (const id of callersOf(scope)) {
    const caller: Member | undefined = workflow && unitsById(workflow).get(id);
    workflow = caller && 'call' in caller ? workflowCalled(program, caller.call.workflow) : undefined;
  }
  const member = workflow && unitsById(workflow).get(node);
  return member ? namesOf(scope, member) : [];
}

/** Every node that a name can mean, at any level. */
export function membersNamed(program: Program, written: string): Member[] {
  const within = (workflow: Workflow, name: string): Member[] => {
    const all = [...unitsById(workflow).values()];
    const cut = name.indexOf('/');
    const caller = cut < 0 ? undefined : unitsById(workflow).get(decodeSlashes(name.slice(0, cut)));
    const child = caller && 'call' in caller ? workflowCalled(program, caller.call.workflow) : undefined;
    return [
      ...all.filter((member) => member.id === name || aliasOf(member) === name),
      ...(child ? within(child, name.slice(cut + 1)) : []),
    ];
  };
  const inChildren = Object.values(program.children).flatMap((child) =>
    [...unitsById(child).values()].filter((member) => member.id === written || aliasOf(member) === written),
  );
  return [...within(program.root, withoutIndexes(written)), ...inChildren];
}

const decodeSlashes = (id: string): string => id.replaceAll('%2F', '/').replaceAll('%25', '%');
