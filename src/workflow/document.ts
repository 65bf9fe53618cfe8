import {
  CORE_SCHEMA,
  constructFromEvents,
  EVENT_ID,
  floatCoreTag,
  intCoreTag,
  mapTag,
  mergeTag,
  parseEvents,
  type ScalarTagDefinition,
  YAMLException,
} from 'js-yaml';
import { isContainer, isObject } from '../expression/evaluate.ts';
import { isExact, numberOf } from '../expression/json.ts';
import type { Json, JsonObject } from '../expression/types.ts';
import { diagnosticAt, duplicateKeys } from './positions.ts';
import type { Diagnostic, Source } from './source.ts';

export const MAX_FILE_BYTES = 10 * 1024 * 1024;
export const MAX_NODES = 20_000;
const MAX_DEPTH = 100;
const MAX_MERGED_KEYS = 1_000_000;

/** A number that is spelt as JSON spells numbers keeps its text. YAML's other spellings, such as 0x1F, do not. */
function keepingText(tag: ScalarTagDefinition<number>): ScalarTagDefinition {
  return {
    ...tag,
    resolve(source, isExplicit, name) {
      const value = tag.resolve(source, isExplicit, name);
      return typeof value === 'number' ? (numberOf(source) ?? value) : value;
    },
  };
}

/** The parser would refuse such a number as a key, since it is an object. */
const asKey = (key: unknown): unknown => (isExact(key) ? key.text : key);
const MAP: typeof mapTag = {
  ...mapTag,
  addPair: (map, key, value) => mapTag.addPair(map, asKey(key), value),
  has: (map, key) => mapTag.has(map, asKey(key)),
};

const SCHEMA = CORE_SCHEMA.withTags(mergeTag, keepingText(intCoreTag), keepingText(floatCoreTag), MAP);
const TOO_DEEP = `The file is nested beyond the limit of ${MAX_DEPTH} levels. Flatten it.`;
const TOO_EXPANDED = 'The aliases in this file expand it beyond the limit of 10 MiB. Repeat less through them.';

/** Causes that are hard to see, by their sign on the offending line. */
const HINTS: [RegExp, string][] = [
  [/^```/, 'Remove the Markdown fence around it.'],
  [/^ *\t/, 'Indent with spaces, not tabs.'],
];
const GENERAL_HINT = 'Check the indentation here, and quote text that holds ": " or starts with a symbol.';

export interface Parsed {
  /** Absent when the file cannot be read at all. */
  data?: JsonObject;
  /** It has nothing but comments. */
  isEmpty?: boolean;
  /** All of them errors. */
  diagnostics: Diagnostic[];
}

/** The limit that a document passes once its aliases are written out. The walk stops there, so it is bounded. */
function expansionProblem(root: Json): string | undefined {
  let room = MAX_FILE_BYTES;
  function walk(value: Json, depth: number): string | undefined {
    room -= typeof value === 'string' ? Buffer.byteLength(value) + 1 : 2;
    if (room < 0) return TOO_EXPANDED;
    if (!isContainer(value)) return undefined;
    if (depth > MAX_DEPTH) return TOO_DEEP;
    for (const part of Array.isArray(value) ? value : Object.entries(value).flat()) {
      const problem = walk(part, depth + 1);
      if (problem) return problem;
    }
    return undefined;
  }
  return walk(root, 1);
}

/** The parser takes these for text, and stumbles only some lines later, or finds no map. Each match ends at the fault. */
const DISGUISED: [RegExp, string][] = [
  [/^[ -]*(?:(?:[\w.-]+|"[^"\n]*"|'[^'\n]*'):)?(?=\u00a0)/m, 'here is a no-break space. Type a plain one.'],
  [/^\s*(?=```)/, 'it starts with backticks. Remove the Markdown fence around it.'],
  [/^\s*(?=\/\/)/, 'a comment starts with #, and not with //.'],
];

export function disguisedProblem(source: Source): Diagnostic | undefined {
  for (const [sign, cause] of DISGUISED) {
    const found = sign.exec(source.text);
    if (found)
      return diagnosticAt(source, found.index + found[0].length, 'syntax', `This is not valid YAML or JSON: ${cause}`);
  }
  return undefined;
}

function syntaxProblem(source: Source, error: YAMLException): Diagnostic {
  const at = (code: string, message: string): Diagnostic =>
    diagnosticAt(source, error.mark?.position ?? 0, code, message);
  if (error.reason.includes('maxDepth')) return at('limit', TOO_DEEP);
  if (error.reason.includes('maxTotalMergeKeys')) return at('limit', TOO_EXPANDED);
  if (source.text.includes('\0')) {
    return at('syntax', 'The file holds NUL bytes, as UTF-16 text does. Save it as UTF-8.');
  }
  const disguised = disguisedProblem(source);
  if (disguised) return disguised;
  const problem = at('syntax', `This is not valid YAML or JSON: ${error.reason}.`);
  const [, hint = GENERAL_HINT] = HINTS.find(([sign]) => sign.test(problem.sourceLine ?? '')) ?? [];
  const templated = error.reason.includes('complex keys') ? 'A value that starts with "{{" needs quotes.' : undefined;
  return { ...problem, message: `${problem.message} ${templated ?? hint}` };
}

function construct(source: Source, diagnostics: Diagnostic[]): { documents: Json[]; aliased: boolean } {
  const events = parseEvents(source.text, { maxDepth: MAX_DEPTH });
  const aliased = events.some((event) => event.type === EVENT_ID.ALIAS);
  const options = { source: source.text, schema: SCHEMA, maxTotalMergeKeys: MAX_MERGED_KEYS };
  try {
    return { documents: constructFromEvents(events, options) as Json[], aliased };
  } catch (error) {
    if (!(error instanceof YAMLException && error.reason.startsWith('duplicated'))) throw error;
    // The last of each key stands in, so that the file's other errors are reported with these.
    const duplicates = duplicateKeys(source);
    if (duplicates.length === 0) throw error;
    for (const duplicate of duplicates) diagnostics.push(duplicate);
    return { documents: constructFromEvents(events, { ...options, json: true }) as Json[], aliased };
  }
}

const WORKFLOW_FORM = 'A workflow has a "name", and "nodes" (a graph) or "steps" (a flow).';

/** Reads YAML, of which JSON is a part, into plain data within the limits. `form` says what the file should hold. */
export function parseDocument(source: Source, form = WORKFLOW_FORM): Parsed {
  const refuse = (code: string, message: string): Parsed => ({ diagnostics: [diagnosticAt(source, 0, code, message)] });
  if (Buffer.byteLength(source.text) > MAX_FILE_BYTES) {
    const message = 'The file is larger than the limit of 10 MiB. Move prompts to command files, or split it.';
    return { diagnostics: [{ severity: 'error', code: 'limit', message, file: source.file, line: 1, column: 1 }] };
  }
  const diagnostics: Diagnostic[] = [];
  try {
    const { documents, aliased } = construct(source, diagnostics);
    const [data, second] = documents.filter((document) => document !== null);
    if (second !== undefined) {
      return refuse('syntax', 'The file holds several YAML documents, divided by "---". Give each a file of its own.');
    }
    if (!isObject(data)) {
      const disguised = data !== undefined && disguisedProblem(source);
      if (disguised) return { diagnostics: [disguised] };
      const found = data === undefined ? 'The file is empty' : 'The file is not a map of keys';
      return { ...refuse('not-a-workflow', `${found}. ${form}`), isEmpty: data === undefined };
    }
    const problem = aliased ? expansionProblem(data) : undefined;
    return problem ? refuse('limit', problem) : { data, diagnostics };
  } catch (error) {
    if (error instanceof YAMLException) return { diagnostics: [syntaxProblem(source, error)] };
    throw error;
  }
}
