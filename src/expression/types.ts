export type Json = null | boolean | number | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

/** Values that the engine supplies. A dialect maps its own spellings onto these. */
export type Builtin =
  | 'ARGUMENTS'
  | 'ARTIFACTS_DIR'
  | 'STATE_DIR'
  | 'RUN_ID'
  | 'STEP_ID'
  | 'BASE_BRANCH'
  | 'DOCS_DIR'
  | 'CONTEXT'
  | 'LOOP_PREV_OUTPUT'
  | 'LOOP_USER_INPUT'
  | 'REJECTION_REASON'
  | 'RECALLED'
  | 'CONVERGE_ROUND';

/** Where a reference's value comes from. `node` is always the compiled id of a node or step. */
export type Origin =
  | { kind: 'output' | 'status' | 'summary' | 'review' | 'changes'; node: string }
  /** The node's output in the previous round of the innermost loop group that holds both it and the reader. */
  | { kind: 'previous'; node: string; group: string }
  | { kind: 'input'; name: string }
  /** All inputs as one object: a flow's bare `{{input}}`. */
  | { kind: 'inputs' }
  | { kind: 'variable'; name: string }
  | { kind: 'task' }
  | { kind: 'builtin'; name: Builtin };

/** The position in a shell command that a value must be quoted for. */
export type Quoting = 'bare' | 'double' | 'single';

export interface Reference {
  from: Origin;
  path: string[];
  /** What a field that the value lacks does to the reader. */
  missing: 'fail' | 'empty';
  /** The reference as it stands in the file, for messages. */
  written: string;
  /** Path segments left over at a value that is no object or array are text: `$a.output.slug.md`. */
  suffix?: true;
  quote?: Quoting;
  /** The text that stands in when the node was skipped. */
  ifSkipped?: string;
  /** The node's status stands in for a field that is not there. */
  orStatus?: true;
}

/** Literal text and references, in order. Both shapes of workflow compile their text to this. */
export type Template = (string | Reference)[];

export type Operator = '==' | '!=' | '<' | '<=' | '>' | '>=';

export type Condition<Operand = Template> =
  | { kind: 'compare'; left: Operand; written: string; operator: Operator; right: string }
  | { kind: 'and' | 'or'; terms: Condition<Operand>[] }
  /** A malformed expression, which skips its node. */
  | { kind: 'malformed'; problem: string };
