// What has happened to the files since a gate opened, for the check that an approval still stands.

import { existsSync } from 'node:fs';
import { type Entry, sameContent } from '../checkpoints/disk.ts';
import { type Repository, shown } from '../checkpoints/repository.ts';
import { addressOf } from '../engine/scope.ts';
import type { GateEdits } from '../engine/workspace/types.ts';
import { messageOf } from '../errors/refusal.ts';
import { traitsOf } from '../workflow/traits.ts';
import type { Gate, History, Mark, Who } from './history.ts';
import type { RunFiles } from './run-files.ts';
import { edits, Views } from './views.ts';

const NAMES_SHOWN = 20;

/** The latest opening of each gate above the node, if it was approved, and no later gate on the way saw the files. */
function gatesAbove(history: History, who: Who): Gate[] {
  const latest = new Map(history.gates.map((gate) => [addressOf(gate.scope, gate.node), gate]));
  const above = [...latest.values()].filter((gate) => gate.approved && history.isBelow(who, gate));
  const isSuperseded = (gate: Gate): boolean =>
    above.some(
      (later) =>
        later.mark.seq > gate.mark.seq &&
        later.mark.workspace === gate.mark.workspace &&
        traitsOf(history.kindOf(later)).approves &&
        (later.viaPerson || !gate.viaPerson) &&
        history.isBelow(later, gate),
    );
  return above.filter((gate) => !isSuperseded(gate)).sort((a, b) => b.mark.seq - a.mark.seq);
}

/** The paths that anybody but a node below the gate has changed, and that are not again as the gate showed them. */
async function changedByOthers(
  repository: Repository,
  history: History,
  gate: Gate,
  now: string | undefined,
): Promise<string[]> {
  const { workspace, seq } = gate.mark;
  const marks: Mark[] = history.marks.filter((mark) => mark.workspace === workspace && mark.seq >= seq && mark.id);
  if (now) marks.push({ seq: Number.POSITIVE_INFINITY, id: now });
  const below = history.spans.filter(
    (span) => span.workspace === workspace && span.before.seq > seq && history.isBelow(span, gate),
  );
  const approved = new Map<string, Entry | undefined>();
  const changed = new Set<string>();
  for (const [at, to] of marks.slice(1).entries()) {
    const from = marks[at] ?? to;
    const isAllowed = below.some(({ before, after }) => before.seq <= from.seq && (!after || after.seq >= to.seq));
    for (const change of await edits(repository, from.id ?? '', to.id ?? '')) {
      if (!approved.has(change.path)) approved.set(change.path, change.from);
      if (sameContent(approved.get(change.path), change.to)) changed.delete(change.path);
      else if (!isAllowed && !sameContent(change.from, change.to)) changed.add(change.path);
    }
  }
  return [...changed];
}

export function namesOf(paths: string[]): string {
  const more = paths.length > NAMES_SHOWN ? ` and ${paths.length - NAMES_SHOWN} more` : '';
  return paths.sort().slice(0, NAMES_SHOWN).map(shown).join(', ') + more;
}

function sentence(paths: string[]): string | undefined {
  return paths.length > 0 ? `These files have changed since it was asked: ${namesOf(paths)}.` : undefined;
}

export async function gateEdits(files: RunFiles, who: Who): Promise<GateEdits[]> {
  const history = files.history();
  const gates = gatesAbove(history, who).filter(({ mark }) => mark.id);
  if (gates.length === 0) return [];
  return files
    .read(async (repository) => {
      const views = new Views(files, history, repository);
      const found: GateEdits[] = [];
      for (const gate of gates) {
        const { workspace } = gate.mark;
        const worktree = workspace === undefined ? undefined : history.worktrees.get(workspace);
        const isHere = worktree
          ? worktree.isOpen && existsSync(files.site(workspace).root)
          : workspace === files.run.exchange?.apart;
        const now = isHere
          ? (await files.workspace(worktree && workspace).checkpoint(false)).id
          : worktree?.aside?.result;
        const paths = await changedByOthers(repository, history, gate, now);
        const counts = paths.length > 0 ? await views.counting(workspace) : Boolean;
        found.push({ scope: gate.scope, node: gate.node, changed: sentence(paths.filter((path) => counts(path))) });
      }
      return found;
    })
    .catch((error: unknown) => {
      const changed = `The files cannot be compared with those that it showed: ${messageOf(error)}`;
      return gates.map(({ scope, node }) => ({ scope, node, changed }));
    });
}
