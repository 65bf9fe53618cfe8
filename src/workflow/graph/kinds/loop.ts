import { Fields, ON_KEY, present } from '../../fields.ts';
import type { LoopNode, ShellBody, Until } from '../../model.ts';
import { KIND_KEYS, UNTIL } from '../keys.ts';
import { INNER_LEFTOVERS } from '../leftovers.ts';
import { compileBody, type Reading, readTemplate } from '../reading.ts';
import { readAgent, readPromptSource } from './agent.ts';

const FIELD_VARIABLE = 'TRAMLINE_UNTIL_FIELD';

/** Archon's `until_field` is a test of the reply that comes before any `until_bash`. */
function testField(reading: Reading, field: string, body: ShellBody): void {
  reading.graph.later.push(async () => {
    const from = { kind: 'builtin', name: 'LOOP_PREV_OUTPUT' } as const;
    body.variables.push({ name: FIELD_VARIABLE, value: [{ from, path: [field], missing: 'empty', written: field }] });
    body.source = `test "$${FIELD_VARIABLE}" = true && exit 0; ${body.source}`;
  });
}

/** The keys that a loop and a loop group share. */
export function readUntil(outside: Reading, fields: Fields): Until {
  const reading: Reading = { ...outside, afterwards: true };
  const { draft } = reading;
  const signal = UNTIL.until.read(fields)?.trim();
  const field = draft.kind === 'loop' && draft.file.frontEnd.shorthands ? fields.text('until_field') : undefined;
  const source = UNTIL.until_bash.read(fields) ?? (field && 'exit 1');
  const bash = source ? compileBody(reading, fields, 'until_bash', 'bash', source) : undefined;
  if (field && bash) testField(reading, field, bash);
  const interactive = UNTIL.interactive.read(fields);
  if (signal === undefined && source === undefined) {
    fields.error([], 'missing-key', `Nothing ends the loop "${draft.localId}": give "until", "until_bash" or both.`);
  }
  const message = readTemplate(reading, fields, UNTIL.gate_message);
  if (message && !interactive) {
    fields.warn(
      'gate_message',
      'unhonoured-key',
      '"gate_message" is not honoured without "interactive: true".',
      ON_KEY,
    );
  }
  const completes = UNTIL.signal_completes.read(fields);
  return present({
    signal,
    stripsSignal: draft.file.frontEnd.stripsSignal,
    finishesUnasked: (interactive && completes) || undefined,
    bash,
    maxIterations: UNTIL.max_iterations.read(fields) ?? 1,
    gateMessage: interactive ? (message ?? [`"${draft.localId}" has finished an iteration. Go on?`]) : undefined,
  });
}

export function readLoop(reading: Reading): Pick<LoopNode, 'prompt' | 'until' | 'freshContext' | 'agent'> {
  const { fields: node } = reading.draft;
  // After an error on `loop` itself, its missing keys would only be noise.
  const fields = KIND_KEYS.loop.loop.read(node) ?? new Fields({}, node.at('loop'), []);
  if (fields.has('command') && fields.raw('prompt') !== undefined) {
    fields.error('command', 'invalid-value', 'A loop takes "prompt" or "command", not both. Remove one.', ON_KEY);
  }
  const loop = {
    prompt: readPromptSource(reading, fields),
    until: readUntil(reading, fields),
    freshContext: UNTIL.fresh_context.read(fields) ?? false,
    agent: readAgent(reading),
  };
  fields.finish(INNER_LEFTOVERS);
  return loop;
}
