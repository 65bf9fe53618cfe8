// Why one visit of a node or step stands as it does.

import type { ResetReason } from '../../engine/events.ts';
import { answererOf } from '../../record/answerer.ts';
import type { Comparison, NodeRecord } from '../../record/record.ts';
import { sleepWords } from '../../record/sleeping.ts';
import { traitsOf } from '../../workflow/traits.ts';
import type { Level, RunReader } from '../reader.ts';
import { durationText, listed, plural, sentence } from '../words.ts';
import { agentNotes } from './agent.ts';
import { arrivalAt, verdictOf, wayOn } from './flow.ts';
import { culpritsOf } from './run.ts';
import { type Account, endOf, nameOf, type Subject, startOf, subjectFor } from './subject.ts';

const LAST_ANSWERS = 3;

const REOPENED: Record<ResetReason, string> = {
  resume: 'the run was resumed',
  from: 'the run was resumed from it or from above it',
  always_run: 'it has always_run, and the run was resumed',
  collector: 'it collects from nodes that ran again',
  recheck: 'what it had approved ran again',
  stale: 'what a gate had asked about was changed',
  round: 'its loop group began another round',
  converge: 'the converge gate had not succeeded',
  exhausted: 'it used all its rounds',
  rework: 'a person rejected the work',
};

/** What only the events tell: why the visit was opened, and what went wrong before its last attempt. */
async function historyOf(reader: RunReader, level: Level, node: NodeRecord): Promise<string[]> {
  if (node.visit < 2 && node.attempts < 2 && node.turns < 2 && !node.answer) return [];
  const said: string[] = [];
  const errors = new Set<string>();
  const mismatches: string[] = [];
  const answers: string[] = [];
  for await (const event of reader.events(level.record.scope, node.id)) {
    if (!('visit' in event) || event.visit !== node.visit) continue;
    if (event.type === 'node.reset') said.push(`This is visit ${node.visit}, because ${REOPENED[event.why]}.`);
    if (event.type === 'node.retrying' && event.error !== node.error) errors.add(JSON.stringify(startOf(event.error)));
    if (event.type === 'turn.ended' && event.mismatch) mismatches.push(event.mismatch);
    if (event.type === 'gate.answered') {
      const words = event.text ? `, with the words ${JSON.stringify(startOf(event.text))}` : '';
      answers.push(
        `It was ${event.approved ? 'approved' : 'rejected'} (via ${answererOf(event)}) at ${event.at}${words}.`,
      );
    }
  }
  if (node.attempts > 1)
    said.push(
      `It made ${node.attempts} attempts${errors.size > 0 ? `, having failed with ${listed([...errors], 3)}` : ''}.`,
    );
  if (mismatches[0] !== undefined && node.status === 'succeeded')
    said.push(`The agent was asked again ${plural(mismatches.length, 'time')}: ${sentence(mismatches[0])}`);
  return [...said, ...answers.slice(-LAST_ANSWERS)];
}

/** The nodes whose outputs were compared. A member of a group names its neighbours by their short ids. */
function producersOf(level: Level, node: NodeRecord, compared: Comparison[]): Subject[] {
  return compared.flatMap(({ reference }): Subject[] => {
    const name = /^\$(.+?)\.output\b/.exec(reference)?.[1];
    if (name === undefined) return [];
    let id = name;
    for (
      let group = level.outline.get(node.id)?.parent;
      group !== undefined;
      group = level.outline.get(group)?.parent
    ) {
      const isNeighbour = (other: string): boolean => /^[^A-Za-z0-9]+$/.test(other.slice(group?.length, -name.length));
      const found = level.record.outline.find(
        (other) => other.parent === group && other.id.endsWith(name) && isNeighbour(other.id),
      );
      if (found) {
        id = found.id;
        break;
      }
    }
    const producer = level.latest.get(id);
    return producer ? [{ kind: producer.status === 'succeeded' ? 'value' : 'node', level, node: producer }] : [];
  });
}

/** The members and children that did not succeed. */
async function troubleInside(reader: RunReader, level: Level, node: NodeRecord): Promise<Subject[]> {
  const statuses =
    node.status === 'running' || node.status === 'paused' ? ['running', 'paused'] : ['failed', 'cancelled'];
  const isGroup = traitsOf(node.kind).performer === 'members';
  const members = isGroup ? level.record.nodes.filter(({ id }) => level.outline.get(id)?.parent === node.id) : [];
  const found = members.filter(({ status }) => statuses.includes(status)).map(({ id }) => subjectFor(level, id));
  for (const { scope, status } of node.children ?? [])
    if (statuses.includes(status)) found.push({ kind: 'run', level: await reader.level(scope) });
  return found;
}

function dependenciesOf({ outline, latest }: Level, { id }: NodeRecord): NodeRecord[] {
  return (outline.get(id)?.dependsOn ?? []).flatMap((other) => latest.get(other) ?? []);
}

function admissionOf(level: Level, node: NodeRecord): { said: string[]; because: Subject[] } {
  const dependencies = dependenciesOf(level, node);
  const told = dependencies.map(
    ({ id, status }) => `${nameOf(level, id)} ${status === 'skipped' || status === 'cancelled' ? 'was ' : ''}${status}`,
  );
  const unsuccessful = dependencies.filter(({ status }) => status !== 'succeeded');
  const after = told.length > 0 ? `It ran after ${listed(told)}` : 'It depends on nothing';
  return {
    said: [
      `${after}${unsuccessful.length > 0 ? ', as its trigger rule allows' : ''}${node.compared ? ', and its when held' : ''}.`,
    ],
    because: [...unsuccessful.map(({ id }) => subjectFor(level, id)), ...producersOf(level, node, node.compared ?? [])],
  };
}

function accountOfSkip(level: Level, node: NodeRecord): Account {
  const { cause, reason } = node;
  const who = `${nameOf(level, node.id)} was skipped`;
  if (cause?.kind === 'when' && cause.compared.length > 0)
    return {
      text: `${who}, because its when did not hold.`,
      compared: cause.compared,
      because: producersOf(level, node, cause.compared),
    };
  const because = cause && 'nodes' in cause ? cause.nodes.map((id) => subjectFor(level, id)) : [];
  return { text: `${who}. ${reason ?? ''}`.trimEnd(), because };
}

function accountOfPending(level: Level, node: NodeRecord): Account {
  const who = nameOf(level, node.id);
  if (level.record.endedAt !== null)
    return { text: `${who} never started, because the run had stopped.`, because: [{ kind: 'run', level }] };
  const parent = level.latest.get(level.outline.get(node.id)?.parent ?? '');
  const awaited = [...dependenciesOf(level, node), ...(parent?.status === 'pending' ? [parent] : [])].filter(
    ({ status }) => ['pending', 'running', 'paused'].includes(status),
  );
  const what = awaited.length > 0 ? listed(awaited.map(({ id }) => nameOf(level, id))) : 'its turn';
  return {
    text: `${who} has not started. It waits for ${what}.`,
    because: awaited.map(({ id }) => subjectFor(level, id)),
  };
}

function outcomeOf(level: Level, node: NodeRecord, isToldBelow: boolean): string {
  const why = node.error ?? node.reason;
  const said = why && !isToldBelow ? `: ${sentence(why)}` : '.';
  if (node.status === 'cancelled') return `was cancelled${said}`;
  if (node.status === 'failed' || node.status === 'succeeded') return `${node.status}${said}`;
  const asleep = level.record.sleeping.find((entry) => entry.node === level.record.scope + node.id);
  if (asleep) return `${sleepWords(asleep)}.`;
  const gate = level.gates.get(node.id);
  return gate
    ? `has waited for an answer since ${gate.openedAt}${gate.until ? `, and times out at ${gate.until}` : ''}.`
    : 'is running.';
}

/** `isAsked` is set for the node that the question names, which is also told how it came to run. */
export async function accountOfNode(
  reader: RunReader,
  level: Level,
  node: NodeRecord,
  isAsked: boolean,
): Promise<Account> {
  if (node.status === 'skipped') return accountOfSkip(level, node);
  if (node.status === 'pending') return accountOfPending(level, node);
  const inside = await troubleInside(reader, level, node);
  const start = level.record.shape === 'flow' ? arrivalAt(level, node) : admissionOf(level, node);
  const isSwept = node.status === 'cancelled' && node.reason === level.record.error && !node.answer;
  const outside: Subject[] = isSwept && (isAsked || !culpritsOf(level).includes(node)) ? [{ kind: 'run', level }] : [];
  // How a node came to run is no cause of its failure, unless it only carries out what was decided before it.
  const tellsStart = isAsked || traitsOf(node.kind).ends === 'cancelled';
  const isToldBelow = inside.some((subject) => {
    const error = 'node' in subject ? subject.node.error : subject.level.record.error;
    return error !== null && node.error?.endsWith(error);
  });
  const [, ...printed] = isToldBelow ? [] : (node.error ?? node.reason ?? '').trim().split('\n');
  const left = node.status === 'failed' ? endOf(node.stderr ?? node.summary ?? node.output) : undefined;
  const trouble =
    endOf(printed.join('\n')) ?? (left && !node.error?.includes(left) && node.kind !== 'shell' ? left : undefined);
  const text = async (): Promise<string> =>
    [
      `${nameOf(level, node.id)} ${outcomeOf(level, node, isToldBelow)}`,
      ...(tellsStart ? start.said : []),
      ...(await historyOf(reader, level, node)),
      ...(node.iterations ? [`It ran ${plural(node.iterations, 'iteration')}.`] : []),
      ...(node.choice?.chosen.length
        ? [`The answer (via ${answererOf(node.choice)}) was ${listed(node.choice.chosen)}.`]
        : []),
      ...(isAsked && node.waitedMs ? [`It spent ${durationText(node.waitedMs)} waiting.`] : []),
      ...verdictOf(node),
      ...agentNotes(node, isAsked),
      ...(node.next ? [`It ${wayOn(level, node)}.`] : []),
    ].join(' ');
  return {
    text,
    compared: tellsStart ? node.compared : undefined,
    detail: trouble ?? startOf(level.gates.get(node.id)?.message ?? null),
    because: [...inside, ...outside, ...(tellsStart ? start.because : [])],
  };
}

export function accountOfValue(level: Level, node: NodeRecord): Account {
  const detail = node.outputFile ? `All of it is in ${node.outputFile}` : startOf(node.output);
  const by = node.provider ? ` from ${node.model ?? node.provider}` : '';
  return {
    text: `${nameOf(level, node.id)} succeeded with ${detail ? `this output${by}:` : 'no output.'}`,
    detail,
    because: [],
  };
}
