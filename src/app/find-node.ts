import { addressOf } from '../engine/scope.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Runs } from './api.ts';

const NAMES_SHOWN = 30;

/** An address, as `explain` gives it, names no visits, and so stands for the latest child at each level. */
async function scopeAt(runs: Runs, run: string, path: string): Promise<string> {
  let scope = '';
  for (const level of path.match(/[^/]*\//g) ?? []) {
    const children = (await runs.record(run, scope)).nodes.flatMap((node) => node.children ?? []);
    scope =
      children.findLast((child) => addressOf(child.scope.slice(scope.length), '') === level)?.scope ?? scope + level;
  }
  return scope;
}

/** Finds a node by its id or a step by its name. Inside a child, either follows the child's scope or address. */
export async function findNode(runs: Runs, run: string, written: string): Promise<{ scope: string; node: string }> {
  const { outline } = await runs.record(run);
  const match = outline.find(({ id }) => id === written) ?? outline.find(({ name }) => name === written);
  if (match) return { scope: '', node: match.id };

  const path = written.slice(0, written.lastIndexOf('/') + 1);
  const scope = await scopeAt(runs, run, path);
  const nodes = scope ? (await runs.record(run, scope)).outline : outline;
  const inner = nodes.find(({ id, name }) => [id, name].includes(written.slice(path.length)));
  if (inner) return { scope, node: inner.id };
  const names = nodes.slice(0, NAMES_SHOWN).map(({ id }) => scope + id);
  const more = nodes.length > NAMES_SHOWN ? ` and ${nodes.length - NAMES_SHOWN} more` : '';
  throw new Refusal('not-found', `Run ${run} has no node "${written}". It has ${names.join(', ')}${more}.`);
}
