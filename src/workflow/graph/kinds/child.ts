import { parseJson, writeJson } from '../../../expression/json.ts';
import type { Json, Template } from '../../../expression/types.ts';
import { type Fields, ON_KEY, present } from '../../fields.ts';
import { textKey } from '../../key.ts';
import type { ChildCall, WorkflowNode } from '../../model.ts';
import { TOOL_KEYS } from '../../shared-keys.ts';
import { FAN_OUT, KIND_KEYS, WITH } from '../keys.ts';
import { INNER_LEFTOVERS } from '../leftovers.ts';
import { type Reading, readTemplate } from '../reading.ts';

const DEFAULT_FAN_OUT = 8;

/** A node's `with`: text is a template, and any other value is passed as it is. */
export function readWith(reading: Reading): Pick<ChildCall, 'inputs' | 'literals'> {
  const given = WITH.with.read(reading.draft.fields);
  if (!given) return { inputs: {} };
  const inputs: [string, Template][] = [];
  const literals: [string, Json][] = [];
  for (const [name, value] of Object.entries(given.data)) {
    if (typeof value === 'string') inputs.push([name, readTemplate(reading, given, textKey(name)) ?? []]);
    else literals.push([name, value]);
  }
  return { inputs: Object.fromEntries(inputs), ...(literals.length > 0 && { literals: Object.fromEntries(literals) }) };
}

function readItems(reading: Reading, fields: Fields): Template {
  const written = FAN_OUT.items.read(fields);
  if (written === undefined) return [];
  if (Array.isArray(written)) return [writeJson(written)];
  const expected = 'a list, or a reference to a JSON array';
  const items =
    readTemplate(reading, fields, { name: 'items', read: () => fields.requiredText('items', expected) }) ?? [];
  const [only] = items;
  if (items.length === 1 && typeof only === 'string' && !only.startsWith('$') && !Array.isArray(parseJson(only)))
    fields.wrong('items', expected);
  return items;
}

function readFanOut(reading: Reading, call: ChildCall): WorkflowNode['fanOut'] {
  const fields = KIND_KEYS.workflow.fan_out.read(reading.draft.fields);
  if (!fields) return undefined;
  const as = FAN_OUT.as.read(fields);
  if (as !== undefined && Object.hasOwn({ ...call.inputs, ...call.literals }, as)) {
    fields.error('as', 'invalid-value', `Each item is passed as "${as}", which "with" also gives. Rename one.`);
  } else if (as === undefined && call.arguments) {
    const message = '"input" is not honoured: with no "as", each child gets its item as its free text.';
    reading.draft.fields.warn('input', 'unhonoured-key', message, ON_KEY);
  }
  const fanOut = present({
    items: readItems(reading, fields),
    as,
    maxParallel: FAN_OUT.max_parallel.read(fields) ?? DEFAULT_FAN_OUT,
    join: FAN_OUT.join.read(fields) ?? reading.draft.file.frontEnd.join,
  });
  fields.finish(INNER_LEFTOVERS);
  return fanOut;
}

function refuseToolLimits({ draft: { fields, localId }, inherited: { limits } }: Reading): void {
  const fix = 'cannot be enforced on a child workflow. Put it on the child\'s own agent nodes, or use "include".';
  for (const key of TOOL_KEYS) {
    if (fields.raw(key) !== undefined) fields.error(key, 'limit-unenforceable', `"${key}" ${fix}`, ON_KEY);
  }
  if (limits.allowedTools || limits.deniedTools?.length) {
    fields.error('workflow', 'limit-unenforceable', `The tool limit of the group around "${localId}" ${fix}`);
  }
}

export function readChild(reading: Reading): Pick<WorkflowNode, 'call' | 'fanOut'> {
  const { fields } = reading.draft;
  refuseToolLimits(reading);
  const call: ChildCall = present({
    workflow: KIND_KEYS.workflow.workflow.read(fields).trim(),
    ...readWith(reading),
    arguments: readTemplate(reading, fields, KIND_KEYS.workflow.input),
  });
  return present({ call, fanOut: readFanOut(reading, call) });
}
