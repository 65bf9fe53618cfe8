// An irreversible node that has started never starts again unless a person says what to do about it.
import type { Choices, ResetReason } from './events.ts';
import { addressOf } from './scope.ts';
import type { NodeState, ScopeState } from './state.ts';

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
  return (
    `${names}${more} ${addresses.length > 1 ? 'are irreversible and have' : 'is irreversible and has'} already started. ` +
    `Check what happened, then resume with --assume-done ${first} if it took effect, or --rerun ${first} to start it again.`
  );
}
