import { type Level, RunReader, type RunSource } from '../reader.ts';
import type { Cause, Explanation } from '../types.ts';
import { atVisit } from './earlier.ts';
import { accountOfChoice, accountOfUnvisited } from './flow.ts';
import { nextSteps } from './next.ts';
import { accountOfNode, accountOfValue } from './node.ts';
import { recallsOf } from './recalls.ts';
import { accountOfRun } from './run.ts';
import { spendingOf } from './spending.ts';
import { type Account, findSubject, type Subject } from './subject.ts';

const MOST_CAUSES = 40;

type Found = Omit<Cause, 'text'> & Pick<Account, 'text'>;

async function accountOf(reader: RunReader, subject: Subject, isAsked: boolean): Promise<Account> {
  switch (subject.kind) {
    case 'run':
      return accountOfRun(subject.level);
    case 'node':
      return accountOfNode(reader, subject.level, subject.node, isAsked);
    case 'value':
      return accountOfValue(subject.level, subject.node);
    case 'choice':
      return accountOfChoice(subject.level, subject.node);
    case 'unvisited':
      return accountOfUnvisited(subject.level, subject.id);
  }
}

function placeOf(subject: Subject): Pick<Cause, 'scope' | 'node' | 'visit' | 'status'> {
  const { scope, status } = subject.level.record;
  if (subject.kind === 'run') return { scope, node: null, visit: null, status };
  if (subject.kind === 'unvisited') return { scope, node: subject.id, visit: null, status: 'pending' };
  return { scope, node: subject.node.id, visit: subject.node.visit, status: subject.node.status };
}

/** Depth first, with no recursion, because a chain of skips is as long as its graph. Each cause is told once. */
async function causesOf(reader: RunReader, asked: Subject): Promise<Found[]> {
  const causes: Found[] = [];
  const told = new Set<string>();
  const stack = [{ subject: asked, depth: 0 }];
  for (let top = stack.pop(); top; top = stack.pop()) {
    const { subject, depth } = top;
    const place = placeOf(subject);
    const key = JSON.stringify(place);
    if (told.has(key)) continue;
    told.add(key);
    const { because, ...account } = await accountOf(reader, subject, depth === 0);
    causes.push({ depth, ...place, ...account, root: because.length === 0 });
    for (const cause of because.reverse()) stack.push({ subject: cause, depth: depth + 1 });
  }
  return causes;
}

/** Keeps the start of a long list and its first roots, and closes up the depths between them. */
function abridged(causes: Found[]): Found[] {
  if (causes.length <= MOST_CAUSES) return causes;
  const roots = causes.flatMap((cause, index) => (cause.root ? [index - 1, index] : [])).slice(0, MOST_CAUSES - 5);
  const above: number[] = [];
  return causes
    .filter((_, index) => index < 5 || roots.includes(index))
    .map((cause) => {
      while ((above.at(-1) ?? -1) >= cause.depth) above.pop();
      return { ...cause, depth: above.push(cause.depth) - 1 };
    });
}

export async function explain(
  runs: RunSource,
  run: string,
  about: { node?: string; scope?: string; visit?: number } = {},
): Promise<Explanation> {
  const reader = await RunReader.open(runs, run);
  const level: Level = await reader.level(about.scope ?? '');
  const subject: Subject =
    about.node === undefined
      ? { kind: 'run', level }
      : await atVisit(reader, await findSubject(reader, level, about.node), about.visit);
  const { scope, node } = placeOf(subject);
  const all = await causesOf(reader, subject);
  const causes: Cause[] = [];
  for (const cause of abridged(all))
    causes.push({ ...cause, text: typeof cause.text === 'string' ? cause.text : await cause.text() });
  const { id, workflow, status } = reader.root.record;
  return {
    run: id,
    workflow,
    status,
    scope,
    node,
    causes,
    omitted: all.length - causes.length,
    spending: await spendingOf(reader, subject.level, node ?? undefined),
    recalls: await recallsOf(reader, subject),
    next: await nextSteps(reader, causes),
  };
}
