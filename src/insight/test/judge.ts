// Holds what a case did against what it expects.

import type { NodeStatus, RunStatus } from '../../engine/events.ts';
import { addressOf } from '../../engine/scope.ts';
import { isContainer } from '../../expression/evaluate.ts';
import { parseJson } from '../../expression/json.ts';
import type { Json } from '../../expression/types.ts';
import { type aliasOf, namesOf } from '../../runtime/stand-ins/names.ts';
import { hashOf } from '../../workflow/hash.ts';
import type { DocumentPath } from '../../workflow/model.ts';
import { unitsById } from '../../workflow/units.ts';
import { patchOf } from '../patch.ts';
import type { CaseResult, Mismatch } from '../types.ts';
import { listed, textOf } from '../words.ts';
import type { Case } from './cases.ts';
import type { Trace } from './simulate.ts';

interface Standing {
  status: NodeStatus;
  why?: string;
}

type Found = Omit<Mismatch, 'what' | 'line' | 'column'> & { path: DocumentPath };

/** The last status of each node, by scope and then by id. */
function standingsOf({ events }: Trace): Map<string, Map<string, Standing>> {
  const scopes = new Map<string, Map<string, Standing>>();
  for (const event of events) {
    if (event.type === 'run.started') scopes.set(event.scope, new Map());
    const nodes = scopes.get(event.scope);
    if (event.type === 'node.ended') nodes?.set(event.node, { status: event.status, why: event.error ?? event.reason });
    else if (event.type === 'node.reset') nodes?.delete(event.node);
    else if (event.type === 'gate.opened' || event.type === 'wait.opened') nodes?.set(event.node, { status: 'paused' });
    else if ('node' in event && ['node.started', 'gate.answered', 'ask.answered', 'wait.ended'].includes(event.type))
      nodes?.set(event.node, { status: 'running' });
  }
  return scopes;
}

/** A name means the root's node if it has one, and otherwise that node in every child that ran. */
function nodeMismatches({ expect }: Case, trace: Trace, ending: RunStatus): Found[] {
  const standings = standingsOf(trace);
  return [...expect.nodes].flatMap(([name, expected]): Found[] => {
    const instances = [...trace.workflows].flatMap(([scope, workflow]) => {
      const exact = scope === '' ? unitsById(workflow).get(name) : undefined;
      const isNamed = (member: Parameters<typeof aliasOf>[0]): boolean => namesOf(scope, member).includes(name);
      const members = exact ? [exact] : [...unitsById(workflow).values()].filter(isNamed);
      return members.map(({ id }) => ({
        scope,
        isStep: workflow.shape === 'flow',
        standing: standings.get(scope)?.get(id),
      }));
    });
    const own = instances.filter(({ scope }) => scope === '');
    const meant = own.length > 0 ? own : instances.length > 0 ? instances : [{ isStep: true, standing: undefined }];
    // A flow skips nothing: it passes a step by. So does a run that never starts a child, or is cancelled.
    const wrong = meant.find(({ isStep, standing }) =>
      standing
        ? standing.status !== expected
        : expected !== 'pending' && !((isStep || ending === 'cancelled') && expected === 'skipped'),
    );
    if (!wrong) return [];
    const { status, why } = wrong.standing ?? { status: 'pending', why: 'It was never reached.' };
    return [{ path: ['nodes', name], expected, actual: status, why }];
  });
}

/** Text is compared but for its last line breaks, which YAML's `|` adds. Anything else is compared as JSON. */
function outputMismatch(expected: Json, text: string): Found[] {
  const trimmed = (whole: string): string => whole.replace(/(?<!\n)\n+$/, '');
  const actual = typeof expected === 'string' ? trimmed(text) : text === '' ? null : (parseJson(text) ?? text);
  const wanted = typeof expected === 'string' ? trimmed(expected) : expected;
  // A hash knows no order of keys, takes 1.0 for 1, and tells long ids apart.
  if (hashOf(actual) === hashOf(wanted)) return [];
  const [before, after] = [textOf(wanted), textOf(actual)];
  const patch = `${before}${after}`.includes('\n') ? (patchOf(before, after) ?? undefined) : undefined;
  return [{ path: ['output'], expected, actual, patch }];
}

/** For each scope in which a name means a node that ran: what it last gave, or each prompt that it was sent. */
function textsOf({ events, workflows, values }: Trace, section: 'outputs' | 'prompts', name: string): string[][] {
  const root = workflows.get('');
  const isOwn = root && [...unitsById(root).values()].some((member) => namesOf('', member).includes(name));
  const found = new Map<string, string[]>();
  for (const event of events) {
    if (event.type !== (section === 'outputs' ? 'node.ended' : 'turn.prompted') || (isOwn && event.scope)) continue;
    const workflow = workflows.get(event.scope);
    const member = 'node' in event && workflow && unitsById(workflow).get(event.node);
    if (!member || !namesOf(event.scope, member).includes(name)) continue;
    const address = addressOf(event.scope, event.node);
    if (event.type === 'turn.prompted') found.set(address, [values.read(event.prompt), ...(found.get(address) ?? [])]);
    if (event.type !== 'node.ended' || event.status === 'skipped') continue;
    const text = event.output ? values.read(event.output) : '';
    // A flow's output is JSON, in which the quotes and line breaks of a text are escaped.
    found.set(address, [text, ...(workflow.shape === 'flow' ? stringsIn(parseJson(text)) : [])]);
  }
  return [...found.values()];
}

function stringsIn(data: Json | undefined): string[] {
  if (typeof data === 'string') return [data];
  return data !== undefined && isContainer(data) ? Object.values(data).flatMap(stringsIn) : [];
}

/** The line break that YAML's `|` adds to a text is not looked for. */
function textMismatches({ expect }: Case, trace: Trace, section: 'outputs' | 'prompts'): Found[] {
  return [...expect[section]].flatMap(([name, wanted]) => {
    const instances = textsOf(trace, section, name);
    return wanted.flatMap((expected): Found[] => {
      const path = [section, name];
      if (instances.length === 0) return [{ path, expected, actual: null, why: 'It never ran.' }];
      const sought = expected.replace(/(?<=[^\n])\n$/, '');
      const wrong = instances.find((texts) => !texts.some((text) => text.includes(sought)));
      return wrong ? [{ path, expected, actual: wrong[0] ?? null }] : [];
    });
  });
}

function notesOf({ missing }: Trace, status: RunStatus, { expect }: Case): string[] {
  if (!missing) return [];
  const note = (names: Set<string>, text: string): string[] =>
    names.size > 0 ? [`${text}: ${listed([...names])}`] : [];
  return [
    ...note(missing.answers, 'Failed for want of a reply under "answers"'),
    ...note(missing.shell, 'Succeeded with no output, for want of a stub under "shell"'),
    ...(status === expect.status ? [] : note(missing.approvals, 'Left open, for want of an entry under "approvals"')),
    ...(status === expect.status ? [] : note(missing.signals, 'Sent no event, for want of an entry under "signals"')),
  ];
}

export function judge(
  given: Case,
  trace: Trace,
  locate: (path: DocumentPath) => Pick<Mismatch, 'line' | 'column'>,
): CaseResult {
  const { expect } = given;
  const last = trace.events.findLast((event) => event.type === 'run.ended' && event.scope === '');
  const ending = last?.type === 'run.ended' ? last : undefined;
  const status = ending?.status ?? 'paused';
  const error = ending?.error;
  const found: Found[] = [];
  if (expect.status && expect.status !== status)
    found.push({ path: ['status'], expected: expect.status, actual: status, why: error });
  if (expect.output !== undefined)
    found.push(...outputMismatch(expect.output, ending?.output ? trace.values.read(ending.output) : ''));
  if (expect.error !== undefined && !error?.includes(expect.error))
    found.push({ path: ['error'], expected: expect.error, actual: error ?? null });
  found.push(...nodeMismatches(given, trace, status));
  found.push(...textMismatches(given, trace, 'outputs'), ...textMismatches(given, trace, 'prompts'));
  const mismatches = found.map(({ path, ...mismatch }) => ({
    what: path.join('.'),
    ...mismatch,
    ...locate([...given.site.path, 'expect', ...path]),
  }));
  return { name: given.name, ok: mismatches.length === 0, status, mismatches, notes: notesOf(trace, status, given) };
}
