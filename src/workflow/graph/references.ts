// What each `$` marker means where it stands.

import { asText, fieldOf, isContainer } from '../../expression/evaluate.ts';
import { parseJson } from '../../expression/json.ts';
import { codeMask } from '../../expression/markdown.ts';
import { type Marker, type Meaning, parseText, withOddId } from '../../expression/text.ts';
import type { Builtin, Origin, Reference, Template } from '../../expression/types.ts';
import type { MarkerRules } from '../dialects/markers.ts';
import { standingOf } from '../json-schema.ts';
import type { InputDeclaration } from '../model.ts';
import type { Finding } from '../source.ts';
import { didYouMean } from '../suggest.ts';
import type { Outline, Topology } from './topology.ts';

export type Problem = Pick<Finding, 'severity' | 'code' | 'message' | 'near'>;

/** Where a piece of text stands in the graph, which decides what its references mean. */
export interface TextContext {
  topology: Topology;
  frontEnd: MarkerRules;
  reader: Outline;
  /** The text is read after the reader's own work, as a loop's test is, and may name the reader or its members. */
  afterwards?: true;
  /** The inputs of the workflow that is run. */
  declared?: Record<string, InputDeclaration>;
  /** Inside an include: what stands in for those. */
  inputs?: Record<string, Template>;
  /** The reader's own `with`. */
  bindings?: Record<string, Template>;
  report(problem: Problem): void;
  /** Whether there is room to copy one of those values into the text once more. */
  affords?(value: Template): boolean;
}

export function builtin(name: Builtin, written: string): Meaning {
  return { written, value: [{ from: { kind: 'builtin', name }, path: [], missing: 'empty', written }] };
}

/** The words that are fields. A hyphen ends them, as in `$a.output.id-fix`, unless the name is `known`, now or when it is read. */
function fieldsIn(words: string[], known: (path: string[]) => boolean): string[] {
  const path: string[] = [];
  for (const word of words) {
    let field = word;
    while (field.includes('-') && !known([...path, field])) field = field.slice(0, field.lastIndexOf('-'));
    path.push(field);
    if (field !== word) break;
  }
  return path;
}

/** The group among whose members the text's names are looked up first. */
export function scopeOf({ reader, afterwards }: TextContext): string | undefined {
  return afterwards && reader.kind === 'loop_group' ? reader.id : reader.parent;
}

export function canRead({ topology, reader, afterwards }: TextContext, node: Outline): boolean {
  if (afterwards && topology.lineage(node).some(({ id }) => id === reader.id)) return true;
  return topology.isAncestor(node, reader);
}

/** The innermost loop group that repeats both this node and the reader. */
function sharedLoop({ topology, reader }: TextContext, node: Outline): string | undefined {
  const around = topology.lineage(reader).map(({ id }) => id);
  return topology.lineage(node).find(({ kind, id }) => kind === 'loop_group' && id !== node.id && around.includes(id))
    ?.id;
}

/** Finds the node that `written` reads, and reports one that it may not. */
export function nodeFor(context: TextContext, name: string, written: string, previous = false): Outline | undefined {
  const { topology, reader } = context;
  const error = (code: string, message: string): void =>
    context.report({ severity: 'error', code, message, near: written });
  const node = topology.find(name, scopeOf(context));
  if (!node) {
    const hint = didYouMean(name, topology.byId.keys()) || ' Correct the id, or write \\$ for a literal dollar.';
    error('unknown-node', `${written} reads "${name}", and there is no such node.${hint}`);
  } else if (previous) {
    if (sharedLoop(context, node) === undefined) {
      error('unknown-node', `${written} needs "${name}" to be in the same loop_group as "${reader.localId}".`);
    }
  } else if (!canRead(context, node)) {
    const fix = node.id === reader.id ? 'A node cannot read itself' : `Add "${name}" to depends_on`;
    error('not-ancestor', `${written} reads "${name}", which is not an ancestor of "${reader.localId}". ${fix}.`);
  }
  return node;
}

export function outputOf(
  context: TextContext,
  node: Outline,
  kind: 'output' | 'previous',
  path: string[],
  written: string,
): Reference {
  const schema = context.topology.producerOf(node).outputSchema;
  const standing = schema && standingOf(schema, path);
  if (standing?.is === 'lacking') {
    const hint = didYouMean(standing.field, standing.has) || ` It has: ${standing.has.join(', ') || 'no fields'}.`;
    const message = `${written} reads the field "${standing.field}", which the schema of "${node.localId}" lacks.${hint}`;
    context.report({ severity: 'warning', code: 'unknown-field', message, near: written });
  }
  const missing = standing?.is === 'optional' ? 'empty' : context.frontEnd.missingField;
  const from: Origin =
    kind === 'output' ? { kind, node: node.id } : { kind, node: node.id, group: sharedLoop(context, node) ?? '' };
  return { from, path, missing, written };
}

function outputMeaning({ words }: Marker, context: TextContext, isText: () => boolean): Meaning | undefined {
  const previous = words[0] === 'LOOP_PREV' && words.length > 2;
  const first = previous ? 1 : 0;
  const at = words.findIndex((word, index) => index > first && /^output(-|$)/.test(word));
  if (at < 0) return undefined;
  const name = words.slice(first, at).join('.');
  const found = context.topology.find(name, scopeOf(context));
  if (!found && (at > first + 1 || /^\d/.test(name) || isText())) return undefined;
  const schema = found && context.topology.producerOf(found).outputSchema;
  const declares = (path: string[]): boolean => /^(required|optional)$/.test(standingOf(schema ?? {}, path).is);
  const path = words[at] === 'output' ? fieldsIn(words.slice(at + 1), declares) : [];
  const written = `$${[...words.slice(0, at), 'output', ...path].join('.')}`;
  const node = nodeFor(context, name, written, previous);
  if (!node) return undefined;
  return {
    written,
    value: [{ ...outputOf(context, node, previous ? 'previous' : 'output', path, written), suffix: true }],
  };
}

/** `$id.changes` is text unless there is such a node. */
function changesMeaning({ words }: Marker, context: TextContext): Meaning | undefined {
  const at = words.findIndex((word, index) => index > 0 && /^changes(-|$)/.test(word));
  const name = words.slice(0, at).join('.');
  if (at < 0 || !context.topology.find(name, scopeOf(context))) return undefined;
  const written = `$${name}.changes`;
  const node = nodeFor(context, name, written);
  return (
    node && { written, value: [{ from: { kind: 'changes', node: node.id }, path: [], missing: 'empty', written }] }
  );
}

/** A field of what a `with` gives: followed now in a literal, and at run time in a lone reference. */
function fieldOfBound(bound: Template, path: string[], written: string): Template {
  const [only] = bound;
  if (path.length === 0) return bound;
  if (bound.length === 1 && typeof only === 'object') return [{ ...only, path: [...only.path, ...path], written }];
  // After plain text, the path is text too.
  let value = bound.length === 1 ? parseJson(String(only)) : undefined;
  let followed = 0;
  for (; followed < path.length && isContainer(value); followed++) value = fieldOf(value, path[followed] ?? '');
  return [...(followed > 0 ? [asText(value)] : bound), ...path.slice(followed).map((field) => `.${field}`)];
}

export function inputValue(
  { bindings, inputs, affords }: TextContext,
  name: string,
  path: string[],
  written: string,
): Template {
  const bound = [bindings, inputs].find((given) => given && Object.hasOwn(given, name))?.[name];
  if (bound) return affords?.(bound) === false ? [] : fieldOfBound(bound, path, written);
  return inputs ? [] : [{ from: { kind: 'input', name }, path, missing: 'fail', written, suffix: true }];
}

export function inputMeaning({ words: [head, ...words] }: Pick<Marker, 'words'>, context: TextContext): Meaning {
  const declared = context.inputs ?? context.declared;
  const names = Object.keys({ ...declared, ...context.bindings });
  const [name = '', ...fields] = fieldsIn(
    words,
    (path) => path.length === 1 && (names.includes(path.join()) || (!declared && head === 'INPUTS')),
  );
  const type = context.inputs ? undefined : context.declared?.[name]?.type;
  const path = type === undefined || type === 'object' || type === 'array' ? fields : [];
  const written = `$${[head, name, ...path].join('.')}`;
  if (declared && !names.includes(name)) {
    const hint = didYouMean(name, names) || ' Declare it under "inputs".';
    const message = `${written} is always empty: there is no input "${name}".${hint}`;
    context.report({ severity: 'warning', code: 'unknown-input', message, near: written });
  }
  return { written, value: inputValue(context, name, path, written) };
}

export function isRound([head, field]: string[]): boolean {
  return head === 'converge' && /^round(-|$)/.test(field ?? '');
}

export function isRecalled(words: string[]): boolean {
  return /^memory\.recall\.items(-|$)/.test(words.slice(0, 3).join('.'));
}

export function isInput([head, name]: string[], { shorthands }: MarkerRules): boolean {
  return name !== undefined && (head === 'inputs' || (head === 'INPUTS' && shorthands === true));
}

/** `isText` says whether a marker that names no node is merely text where it stands. */
export function meaningOf(marker: Marker, context: TextContext, isText = (): boolean => false): Meaning | undefined {
  const { words } = marker;
  const { builtins, constants } = context.frontEnd;
  if (isInput(words, context.frontEnd)) return inputMeaning(marker, context);
  if (isRound(words)) return builtin('CONVERGE_ROUND', '$converge.round');
  if (isRecalled(words)) return builtin('RECALLED', '$memory.recall.items');
  const dotted = words.slice(0, 3).join('.');
  const constant = constants?.get(dotted);
  if (constant !== undefined) return { written: `$${dotted}`, value: [constant] };
  const word = /^\w*/.exec(dotted)?.[0] ?? '';
  const name = builtins.get(word);
  return (
    outputMeaning(marker, context, name ? (): boolean => true : isText) ??
    changesMeaning(marker, context) ??
    (name && builtin(name, `$${word}`))
  );
}

export function compileText(text: string, context: TextContext): Template {
  let mask: Uint8Array | undefined;
  const isId = (id: string): boolean => context.topology.find(id, scopeOf(context)) !== undefined;
  return parseText(text, (plain) => {
    const marker = plain.words.includes('output') ? plain : withOddId(text, plain, isId);
    if (marker.words.length === 0) return undefined;
    return meaningOf(marker, context, () => {
      mask ??= codeMask(text);
      return mask[marker.start] === 1;
    });
  });
}
