// What a trial's journal says: who served it, whether a provider let it down, and how it stands to `expect`.
import type { Event } from '../engine/events.ts';
import type { Values } from '../engine/value.ts';
import { writeJson } from '../expression/json.ts';
import type { Case } from '../insight/test/cases.ts';
import { judge } from '../insight/test/judge.ts';
import { workflowCalled } from '../runtime/stand-ins/names.ts';
import type { Program } from '../workflow/model.ts';

type Turn = Extract<Event, { type: 'turn.ended' }>;

/** A turn may end so before any usage is reported, and it is the workflow's doing or the model's. */
const OWN_FAULT = /timed out after|empty reply|max_cost_usd|was stopped|was cancelled/;

const realTurns = (events: Event[]): Turn[] =>
  events.filter((event): event is Turn => event.type === 'turn.ended' && event.provider !== 'scripted');

export function modelsIn(events: Event[]): string[] {
  return [...new Set(realTurns(events).flatMap(({ model }) => model ?? []))];
}

/** An outage, or a turn that no model ever took up, as with a refused key or an agent that does not start. */
function isProvidersFault({ outage, error, usage, usedTools }: Turn): boolean {
  return outage !== undefined || (error !== undefined && !usage.outputTokens && !usedTools && !OWN_FAULT.test(error));
}

/** The fault that a node did not get over by a retry or a fallback. */
export function providerFault(events: Event[]): string | undefined {
  const latest = new Map(realTurns(events).map((turn) => [turn.scope + turn.node, turn]));
  return [...latest.values()].find(isProvidersFault)?.error;
}

export function unmetExpectations(given: Case, program: Program, events: Event[], values: Values): string | undefined {
  const workflows = new Map(
    events.flatMap((event) => {
      const workflow = event.type === 'run.started' && workflowCalled(program, event.call);
      return workflow ? [[event.scope, workflow] as const] : [];
    }),
  );
  const { mismatches } = judge(given, { events, workflows, values }, () => ({ line: 0, column: 0 }));
  const lines = mismatches.map(({ what, expected, actual, why }) =>
    [`expect.${what}: expected ${writeJson(expected)}, got ${writeJson(actual)}.`, why].filter(Boolean).join(' '),
  );
  return lines.join('\n') || undefined;
}
