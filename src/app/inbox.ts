// Every open gate, with all that a person needs to answer it.

import { addressOf, enclosingScopes } from '../engine/scope.ts';
import { Refusal } from '../errors/refusal.ts';
import type { GateState, InboxEntry, NodeRecord, OutlineNode, RunRecord, WaitingGate } from '../record/record.ts';
import { hasRunOut } from '../store/journal.ts';
import type { StoredRun } from '../store/store.ts';
import type { Core } from './core.ts';
import { reconcile } from './overview.ts';
import { withItems } from './show-children.ts';
import { recordOf } from './show-record.ts';
import { Display, iso } from './show-value.ts';

/** One scope of a run, read once however many gates it has. */
interface Level {
  record: RunRecord;
  outline: Map<string, OutlineNode>;
  latest: Map<string, NodeRecord>;
  /** The name that each of its children goes by: its node's, with its item if it has siblings. */
  children: Map<string, string[]>;
}

/** A member's id starts with its group's, as in `review__check`. */
function namesOf(outline: Level['outline'], id: string): string[] {
  const { name = id, parent } = outline.get(id) ?? {};
  if (parent === undefined) return [name];
  return [...namesOf(outline, parent), name.startsWith(`${parent}__`) ? name.slice(parent.length + 2) : name];
}

function readLevel(core: Core, run: StoredRun, scope: string): Level {
  const record = recordOf(core, run, scope);
  const outline = new Map(record.outline.map((node) => [node.id, node]));
  const children: Level['children'] = new Map();
  for (const { id, children: all = [] } of record.nodes) {
    if (!all.some(({ status }) => status === 'paused')) continue;
    const names = namesOf(outline, id);
    for (const child of withItems(new Display(core, run), core.store.journal(run), all)) {
      const item = all.length > 1 ? ` (${child.item ?? child.index})` : '';
      children.set(child.scope, [...names.slice(0, -1), names.at(-1) + item]);
    }
  }
  return { record, outline, latest: new Map(record.nodes.map((node) => [node.id, node])), children };
}

function subjectsOf({ record, outline, latest }: Level, gate: WaitingGate): NodeRecord[] {
  const says = ({ output, outputFile, error }: NodeRecord): boolean => output !== null || !!outputFile || !!error;
  if (record.shape === 'flow') return record.nodes.filter(says).slice(-1);
  const dependencies = (outline.get(gate.id)?.dependsOn ?? []).flatMap((id) => latest.get(id) ?? []);
  return dependencies.filter(({ status }) => status === 'succeeded' || status === 'failed');
}

function namesIn({ record, outline }: Level, { covers, failed, changed }: WaitingGate): [string, string][] {
  const prefix = addressOf(record.scope, '');
  const quoted = changed.flatMap((sentence) => sentence.split('"'));
  return [...covers.map(({ node }) => node), ...failed, ...quoted]
    .filter((address) => address.startsWith(prefix) && outline.has(address.slice(prefix.length)))
    .map((address) => [address, namesOf(outline, address.slice(prefix.length)).join(' › ')]);
}

function entriesOf(core: Core, run: StoredRun): InboxEntry[] {
  const levels = new Map<string, Level>();
  function levelAt(scope: string): Level {
    const level = levels.get(scope) ?? readLevel(core, run, scope);
    levels.set(scope, level);
    return level;
  }
  const root = levelAt('').record;
  return root.waiting.map((gate) => {
    const level = levelAt(gate.scope);
    const scopes = enclosingScopes(gate.scope).reverse();
    const above = scopes.slice(1).flatMap((scope, depth) => levelAt(scopes[depth] ?? '').children.get(scope) ?? []);
    const { workflow, inputs, arguments: text } = level.record;
    return {
      ...gate,
      run: run.id,
      workflow: run.workflow,
      project: run.project,
      scripted: root.scripted,
      checkpoints: root.checkpoints,
      trail: [...above, ...namesOf(level.outline, gate.id)],
      names: Object.fromEntries(scopes.flatMap((scope) => namesIn(levelAt(scope), gate))),
      inputs: root.inputs,
      arguments: root.arguments,
      child: gate.scope === '' ? undefined : { workflow, inputs, arguments: text },
      subjects: subjectsOf(level, gate).map(({ id, status, error, provider, output, outputFile }) => {
        return { id, name: namesOf(level.outline, id).join(' › '), status, error, provider, output, outputFile };
      }),
    };
  });
}

export async function inbox(core: Core): Promise<InboxEntry[]> {
  await reconcile(core);
  return core.store.withOpenGates().flatMap((run) => entriesOf(core, run));
}

export function gateState(core: Core, run: StoredRun, ticket: string): GateState {
  const journal = core.store.journal(run);
  const ask = journal.ask(ticket);
  if (ask?.event.type !== 'gate.opened')
    throw new Refusal('not-found', `The run ${run.id} has no gate with the ticket "${ticket.slice(0, 200)}".`);
  if (ask.open) return { state: hasRunOut(ask.event) ? 'withdrawn' : 'open' };
  for (const event of journal.events(ask.event.seq, ask.event)) {
    if ((event.type !== 'gate.answered' && event.type !== 'ask.answered') || event.ticket !== ticket) continue;
    const show = new Display(core, run);
    const message = event.text ? show.excerpt(event.text) : null;
    const [approved, chosen] = 'chosen' in event ? [false, show.mask(event.chosen)] : [event.approved];
    return {
      state: 'answered',
      chosen,
      answer: { approved, via: event.via, by: event.by, at: iso(event.at), message },
    };
  }
  // An answer that has been accepted is recorded only when the run's owner acts on it.
  return { state: ask.digest === null ? 'withdrawn' : 'answered' };
}
