import { comparisonsOf, parseCondition } from '../../expression/condition.ts';
import { mapOperands } from '../../expression/evaluate.ts';
import { findMarkers } from '../../expression/text.ts';
import type { Condition, Template } from '../../expression/types.ts';
import { standingOf } from '../json-schema.ts';
import { builtin, inputMeaning, isRound, nodeFor, outputOf, scopeOf, type TextContext } from './references.ts';

/** What an operand reads, or undefined if it is not something that a `when` can compare. */
function operand(written: string, context: TextContext): Template | undefined {
  const words = written.slice(1).split('.');
  const { shorthands } = context.frontEnd;
  if (words.length < 2 || words.includes('') || /[[\]{}]/.test(written)) return undefined;
  if (isRound(words)) return builtin('CONVERGE_ROUND', written).value;
  if (words[0] === 'INPUTS' && shorthands) return inputMeaning({ words }, context).value;
  const previous = words[0] === 'LOOP_PREV';
  if (previous) words.shift();
  // An id may hold dots, so the id is the shortest run of words that names a node and is followed by what it gives.
  const named = (word: string, index: number): boolean =>
    index > 0 &&
    index < 10 &&
    (shorthands || word === 'output' || word === 'status') &&
    context.topology.find(words.slice(0, index).join('.'), scopeOf(context)) !== undefined;
  const at = Math.max(1, words.findIndex(named));
  const [field, ...path] = words.slice(at);
  const namesStatus = field === 'status' && path.length === 0 && !previous;
  if (field === undefined || (field !== 'output' && !namesStatus && !shorthands)) return undefined;
  const node = nodeFor(context, words.slice(0, at).join('.'), written, previous);
  if (!node) return [];
  // In Archon's dialect, `$id.status` can be the node's status or a field of its output. The node's schema decides.
  // With no schema, it is the field if the output turns out to have one.
  const schema = context.topology.producerOf(node).outputSchema;
  if (namesStatus && (!shorthands || (schema && standingOf(schema, [field]).is === 'lacking'))) {
    return [{ from: { kind: 'status', node: node.id }, path, missing: 'empty', written }];
  }
  const fields = field === 'output' ? path : [field, ...path];
  const reference = outputOf(context, node, previous ? 'previous' : 'output', fields, written);
  return [namesStatus && !schema ? { ...reference, missing: 'empty', orStatus: true } : reference];
}

function refuseRunValues(text: string, { report, frontEnd }: TextContext): boolean {
  const found = findMarkers(text).filter(({ words: [head = '', name] }) => {
    const meant = frontEnd.builtins.get(head);
    const isInput = head === 'inputs' || (head === 'INPUTS' && !frontEnd.shorthands);
    return isInput ? name !== undefined : meant === 'ARGUMENTS' || meant === 'ARTIFACTS_DIR';
  });
  for (const { words } of found) {
    const near = `$${words.join('.')}`;
    const fix = "Pass the value through a node's output: print it in a bash node, and compare that node's output";
    report({ severity: 'error', code: 'input-in-when', message: `A "when" cannot read ${near}. ${fix}.`, near });
  }
  return found.length > 0;
}

export function compileWhen(text: string, context: TextContext): Condition | undefined {
  if (refuseRunValues(text, context)) return undefined;
  const parsed = parseCondition(text);
  const operands = new Map(comparisonsOf(parsed).map(({ left }) => [left, operand(left, context)]));
  let problem = parsed.kind === 'malformed' ? parsed.problem : undefined;
  for (const [written, template] of operands) {
    const hint = written.includes('[') ? ' (an element of a list is read as in $id.output.list.0)' : '';
    if (!template) problem ??= `${written} is none of $id.output, $id.output.field and $id.status${hint}`;
  }
  if (problem === undefined) return mapOperands(parsed, (written) => operands.get(written) ?? []);
  const message = `This "when" is malformed, so "${context.reader.localId}" is always skipped: ${problem}.`;
  context.report({ severity: 'warning', code: 'malformed-when', message });
  return { kind: 'malformed', problem };
}
