// An irreversible node that has started never starts again unless a person says what to do about it.
import type { ChildItems, Choices, ResetReason } from './events.ts';
import { addressOf, parseCaller } from './scope.ts';
import { type NodeState, nodeState, type ScopeState } from './state.ts';

/** A repetition that the file asks for is a new occasion for an irreversible node. A resume is not. */
export function isRepetition(why: ResetReason | undefined): boolean {
  return why === 'round' || why === 'converge' || why === 'rework';
}

/** The irreversible nodes that have started in one node: itself, and any in its children. */
export function begunIn(state: ScopeState, id: string, node: NodeState): string[] {
  const below = [...(node.beganBelow?.values() ?? [])].flat();
  return node.began ? [addressOf(state.scope, id), ...below] : below;
}

/** The same, with those of its earlier rounds. */
export function everBegunIn(state: ScopeState, id: string, node: NodeState): string[] {
  return [...new Set([...(node.beganEarlier ?? []), ...begunIn(state, id, node)])];
}

export function allBegun(state: ScopeState): string[] {
  return [...state.nodes].flatMap(([id, node]) => everBegunIn(state, id, node));
}

/** Those that would start again if the node went on from where it stopped, keeping its finished children. */
export function unfinishedIn(state: ScopeState, id: string, node: NodeState): string[] {
  const below = [...(node.children?.values() ?? [])].flatMap((child) => child.ending?.unfinished ?? []);
  return node.began ? [addressOf(state.scope, id), ...below] : below;
}

/** A repetition that the file asks for has come, so what started before may start again. */
export function allowRepeat(state: ScopeState, id: string, node: NodeState): void {
  if (!node.began && !node.beganBelow) return;
  node.beganEarlier = everBegunIn(state, id, node);
  node.began = node.beganBelow = undefined;
}

/** The node of this scope that started the child which an address lies in. */
function callerOf(state: ScopeState, address: string): { node: NodeState; index: number } {
  const [part = ''] = address.slice(addressOf(state.scope, '').length).split('/');
  const { node, index } = parseCaller(part);
  return { node: nodeState(state, node), index };
}

/** Notes that these irreversible nodes have started, and need a person's choice before they start again. */
export function markBegun(state: ScopeState, addresses: string[]): void {
  for (const address of addresses) {
    const id = address.slice(addressOf(state.scope, '').length);
    if (state.digests.has(id) || !id.includes(']/')) {
      nodeState(state, id).began = true;
      continue;
    }
    const { node, index } = callerOf(state, address);
    node.beganBelow ??= new Map();
    node.beganBelow.set(index, [...new Set([...(node.beganBelow.get(index) ?? []), address])]);
  }
}

/** Keeps each of these children's indexes for its item, so that an address goes on naming the same work. */
export function keepItems(state: ScopeState, items: ChildItems): void {
  for (const [address, item] of Object.entries(items)) {
    const { node, index } = callerOf(state, address);
    node.begunItems ??= new Map();
    node.begunItems.set(index, Object.assign(node.begunItems.get(index) ?? {}, { [address]: item }));
  }
}

export function allBegunItems(state: ScopeState): ChildItems {
  const each = [...state.nodes.values()].flatMap((node) => [...(node.begunItems?.values() ?? [])]);
  return Object.fromEntries(each.flatMap((items) => Object.entries(items)));
}

export function choicesUnder({ rerun, assumeDone }: Choices, prefix: string): Choices {
  const under = (addresses: string[]): string[] => addresses.filter((address) => address.startsWith(prefix));
  return { rerun: under(rerun), assumeDone: under(assumeDone) };
}

export function withoutChoice(addresses: string[], { rerun, assumeDone }: Choices): string[] {
  return addresses.filter((address) => !rerun.includes(address) && !assumeDone.includes(address));
}

export function askForChoice(addresses: string[]): string {
  const names = addresses
    .slice(0, 10)
    .map((address) => `"${address}"`)
    .join(', ');
  const more = addresses.length > 10 ? ` and ${addresses.length - 10} more` : '';
  const [first] = addresses;
  const advice = `Check what happened, then resume with --assume-done ${first} if it took effect, or --rerun ${first} to start it again.`;
  if (addresses.length === 1) return `${names} is irreversible and has already started. ${advice}`;
  return `${names}${more} are irreversible and have already started. ${advice} Name each of them in that one command. A bare id names the node in every child.`;
}

/** A `--rerun` or `--assume-done` is for one start, so it is used up. */
export function useChoices(state: ScopeState, isUsed: (address: string) => boolean): void {
  const { rerun, assumeDone } = state.choices;
  if (rerun.length + assumeDone.length === 0) return;
  state.choices = { rerun: rerun.filter((a) => !isUsed(a)), assumeDone: assumeDone.filter((a) => !isUsed(a)) };
}
