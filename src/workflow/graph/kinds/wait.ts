// The two kinds that wait without being a gate: `wait` and `ask`.
import type { Template } from '../../../expression/types.ts';
import { type Fields, ON_KEY } from '../../fields.ts';
import type { TextKey } from '../../key.ts';
import type { Question, WaitNode } from '../../model.ts';
import { ASK, readOptionsOf, readQuestion, readWait, WAIT } from '../../waiting.ts';
import { KIND_KEYS } from '../keys.ts';
import { INNER_LEFTOVERS } from '../leftovers.ts';
import { compileBody, type Reading, readMainText, readTemplate } from '../reading.ts';

const YES_OR_NO = { list: ['approve', 'reject'].map((id) => ({ id, label: id })) };
const FORMS = ['message', 'approval', 'select', 'multi_select'] as const;

export function readWaitNode(reading: Reading): Pick<WaitNode, 'wait'> {
  const { fields: node } = reading.draft;
  const fields = KIND_KEYS.wait.wait.read(node);
  if (!fields) return { wait: { on: { forMs: WAIT.for.read(node, 'wait') ?? 0 } } };
  const wait = readWait(
    fields,
    (key) => readTemplate(reading, fields, key),
    (source) => compileBody(reading, fields, 'until_bash', 'bash', source),
  );
  fields.finish(INNER_LEFTOVERS);
  return { wait };
}

/** Archon's `wait: {attention, form, options}`. */
function readAttention(fields: Fields, template: (key: TextKey) => Template | undefined): Omit<Question, 'viaPerson'> {
  const message = template({ name: 'attention', read: () => ASK.message.read(fields, 'attention') }) ?? [];
  const form = fields.oneOf('form', FORMS);
  for (const key of Object.keys(WAIT).filter((other) => fields.raw(other) !== undefined))
    fields.error(key, 'invalid-value', `A wait for "attention" is a question, so it cannot have "${key}".`, ON_KEY);
  if (form === 'select' || form === 'multi_select') fields.require('options', 'what may be chosen');
  const question = readQuestion(fields, template, form === 'approval' ? YES_OR_NO : undefined);
  return { message, ...question, ...(form === 'multi_select' && { multiple: true }) };
}

export function readAskNode(reading: Reading): Question {
  const { fields: node } = reading.draft;
  const spelling = ['wait', 'approval'].find((key) => node.has(key));
  const fields = KIND_KEYS.ask.ask.read(node, spelling);
  for (const key of ['ask', 'wait', 'approval']) node.raw(key);
  const viaPerson = [fields, node].map((map) => map && ASK.via.read(map)).includes('person');
  if (!fields) return { message: readMainText(reading, fields, ASK.message), viaPerson };
  const template = (key: TextKey): Template | undefined => readTemplate(reading, fields, key);
  const decisions = spelling === 'approval' ? readOptionsOf(fields, 'decisions', template) : undefined;
  const question =
    spelling === 'wait'
      ? readAttention(fields, template)
      : { message: readMainText(reading, fields, ASK.message), ...readQuestion(fields, template, decisions) };
  // Archon keeps an answer's text only on request, and here it is always kept.
  if (spelling === 'approval') fields.raw('capture_response');
  fields.finish(INNER_LEFTOVERS);
  return { ...question, viaPerson };
}
