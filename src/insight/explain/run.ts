// Why the root run, or a child, stands as it does.

import { addressOf } from '../../engine/scope.ts';
import type { NodeRecord, RunRecord } from '../../record/record.ts';
import { traitsOf } from '../../workflow/traits.ts';
import type { Level } from '../reader.ts';
import { plural, sentence } from '../words.ts';
import { choicesIn } from './flow.ts';
import type { Account, Subject } from './subject.ts';

const isRejected = (node: NodeRecord): boolean => node.answer?.approved === false && node.status === 'cancelled';

/** The record does not say which rules rescue a failure, but the run's error counts the failures that stood. */
function withoutRescued({ record, latest }: Level, failed: NodeRecord[]): NodeRecord[] {
  const passed = record.outline.filter(({ id }) => latest.get(id)?.status === 'succeeded');
  const followed = new Set(passed.flatMap(({ dependsOn }) => dependsOn ?? []));
  const standing = failed.filter(({ id }) => !followed.has(id) || record.error?.includes(`"${id}" failed`));
  const others = Number(/ failed \((\d+) more failed too\)/.exec(record.error ?? '')?.[1] ?? 0);
  return standing.length > others ? standing : failed;
}

/** The nodes that ended the run, or that it waits for. */
export function culpritsOf(level: Level): NodeRecord[] {
  const { record, outline } = level;
  const { status, error, shape } = record;
  const nodes = shape === 'flow' ? record.nodes.slice(-1) : record.nodes;
  const outer = nodes.filter(({ id }) => outline.get(id)?.parent === undefined);
  switch (status) {
    case 'succeeded':
      return [];
    case 'running':
    case 'paused':
      return outer.filter((node) => node.status === 'running' || node.status === 'paused');
    case 'failed': {
      const named = (node: NodeRecord): number => (error?.includes(`"${node.id}"`) ? 1 : 0);
      const stoppedIt = (node: NodeRecord): boolean => node.status === 'failed' && node.next === undefined;
      const found = outer.filter((node) => stoppedIt(node) || (named(node) && node.status !== 'succeeded'));
      return withoutRescued(level, found).sort((a, b) => named(b) - named(a));
    }
    case 'cancelled': {
      const stopped = nodes.filter((node) => node.status === 'cancelled');
      const own = stopped.filter(
        (node) => isRejected(node) || (traitsOf(node.kind).ends === 'cancelled' && node.reason === error),
      );
      return own.length > 0 ? own : stopped.filter((node) => outer.includes(node));
    }
  }
}

/** What a run that succeeded passed over on its way. */
function detours(level: Level): Subject[] {
  const { nodes, shape } = level.record;
  const isNotable = (node: NodeRecord): boolean =>
    node.status === 'failed' ||
    node.status === 'cancelled' ||
    node.cause?.kind === 'when' ||
    node.cause?.kind === 'scripted' ||
    (node.children ?? []).some((child) => child.status !== 'succeeded');
  const choices = new Set(shape === 'flow' ? choicesIn(level, nodes) : []);
  return nodes.flatMap((node): Subject[] =>
    isNotable(node) ? [{ kind: 'node', level, node }] : choices.has(node) ? [{ kind: 'choice', level, node }] : [],
  );
}

function awaitedBy({ waiting, sleeping }: RunRecord): string {
  const [time] = sleeping.flatMap(({ until }) => until ?? []).sort();
  const ends = [waiting.length > 0 && 'a person answers', sleeping.some(({ event }) => event) && 'a signal comes'];
  return [...ends, time && `it is woken at ${time}`].filter(Boolean).join(', or ');
}

export function accountOfRun(level: Level): Account {
  const { status, error, workflow, scope, nodes, shape, drive } = level.record;
  const who =
    scope === '' ? `The run of "${workflow}"` : `The child "${workflow}" at ${addressOf(scope, '').slice(0, -1)}`;
  const culprits = culpritsOf(level);
  const because = culprits.map((node): Subject => ({ kind: 'node', level, node }));
  const isToldBelow = culprits.some(
    (node) => node.error !== null && error?.endsWith(node.error) && error.startsWith(`"${node.name}" failed`),
  );
  const said = error && !isToldBelow ? `: ${sentence(error)}` : '.';
  switch (status) {
    case 'succeeded': {
      const counts = (['succeeded', 'failed', 'cancelled', 'skipped'] as const).flatMap((each) => {
        const amount = nodes.filter((node) => node.status === each).length;
        return amount > 0 ? [`${plural(amount, shape === 'flow' ? 'step' : 'node')} ${each}`] : [];
      });
      return { text: `${who} succeeded: ${counts.join(', ')}.`, because: detours(level) };
    }
    case 'failed':
      return { text: `${who} failed${said}`, because };
    case 'cancelled':
      return { text: `${who} was cancelled${said}`, because };
    case 'paused':
      return { text: `${who} is paused until ${awaitedBy(level.record)}.`, because };
    case 'running':
      return {
        text: `${who} is still running${drive === 'agent' ? ', driven by the agent that started it' : ''}.`,
        because,
      };
  }
}
