// The one analysis of shell source: for each character, how the shell would read a value that stood there.
import {
  type Assignment,
  type Command,
  type CommandExpansionPart,
  forEachChild,
  type HereDoc,
  type ParameterExpansionPart,
  type ParsedScript,
  type ParseError,
  parse,
  type SyntaxNode,
  type TestBinaryExpression,
  type Word,
} from 'unbash';
import { declaredWith, type Evaluation, evaluatedArguments } from './evaluation.ts';
import { unlessTooDeep } from './syntax.ts';

/** Stands in for a reference while parsing. It has no meaning to the shell, and cannot lengthen a variable's name. */
export const FILLER = '\u00a4';

/** A construct that is scanned by rules of its own, so that quotes inside it do not reliably hold. */
export type Enclosure = 'heredoc' | 'backticks' | 'arithmetic' | 'parameter' | 'translation' | 'test';

export interface Position {
  /** The innermost quoting. `syntax` is anything that is no part of a word. */
  quoting: 'syntax' | 'comment' | 'bare' | 'double' | 'single' | 'ansi' | 'heredoc' | 'quoted-heredoc' | 'arithmetic';
  evaluated?: Evaluation;
  /** The outermost enclosure, at any depth. */
  enclosure?: Enclosure;
  /** How many pairs of backticks surround it. */
  backticks: number;
  /** The heredoc whose own text this is. */
  heredoc?: HereDoc;
}

export interface Analysis {
  script: ParsedScript;
  at(offset: number): Position;
  comments: [number, number][];
  error?: ParseError;
  /** The first construct that bash and dash would end at different places. */
  ambiguity?: { start: number; text: string };
}

interface Range {
  pos: number;
  end: number;
}

interface Walk {
  source: string;
  /** An index into `positions` for each character. Inner constructs paint over outer ones. */
  paint: Uint32Array;
  positions: Position[];
  /** Maps an offset of the script being walked, which inside backticks may be a decoded copy, to one of the source. */
  origin: (offset: number) => number;
  /** Arrays that are certain to be associative here, so that their subscripts are text. */
  associative: Set<string>;
  integers: Set<string>;
  error?: ParseError;
  ambiguity?: Analysis['ambiguity'];
}

const OUTSIDE: Position = { quoting: 'syntax', backticks: 0 };
const NUMERIC_TEST = /^-(?:eq|ne|lt|le|gt|ge)$/;

/** Gives nothing for source that is nested too deeply to follow. */
export function analyse(source: string): Analysis | undefined {
  return unlessTooDeep(() => {
    const walk: Walk = {
      source,
      paint: new Uint32Array(source.length),
      positions: [OUTSIDE],
      origin: (offset) => offset,
      associative: new Set(),
      integers: new Set(),
    };
    const script = parse(source);
    visit(walk, script, OUTSIDE);
    const at = (offset: number): Position => walk.positions[walk.paint[offset] ?? 0] ?? OUTSIDE;
    return { script, at, comments: paintComments(walk, at), error: walk.error, ambiguity: walk.ambiguity };
  });
}

/** Whether the text just before `offset` is a backslash or a `$` that the shell would read together with what follows. */
export function danglingBefore(source: string, offset: number): '\\' | '$' | undefined {
  const runBefore = (end: number, character: string): number => {
    let start = end;
    while (source[start - 1] === character) start--;
    return end - start;
  };
  let end = offset;
  while (source[end - 1] === '\n' && runBefore(end - 1, '\\') % 2 === 1) end -= 2;
  if (runBefore(end, '\\') % 2 === 1) return '\\';
  const dollars = runBefore(end, '$');
  return dollars > 0 && (dollars - (runBefore(end - dollars, '\\') % 2)) % 2 === 1 ? '$' : undefined;
}

function paint(walk: Walk, range: Range, position: Position): void {
  walk.paint.fill(walk.positions.push(position) - 1, walk.origin(range.pos), walk.origin(range.end));
}

/** The syntax tree has no comments: one starts at any `#` that is no part of a word. */
function paintComments(walk: Walk, at: Analysis['at']): [number, number][] {
  const { source } = walk;
  const comments: [number, number][] = [];
  for (let start = source.indexOf('#'); start >= 0; start = source.indexOf('#', start + 1)) {
    const position = at(start);
    if (position.quoting !== 'syntax' || !/[\s;&|()`]/.test(source[start - 1] ?? ' ')) continue;
    let end = start;
    while (end < source.length && source[end] !== '\n' && at(end) === position) end++;
    paint(walk, { pos: start, end }, { ...position, quoting: 'comment' });
    comments.push([start, end]);
    start = end;
  }
  return comments;
}

function enclosed(outer: Position, enclosure: Enclosure): Position {
  return { ...outer, enclosure: outer.enclosure ?? enclosure };
}

function arithmetic(outer: Position): Position {
  return { ...enclosed(outer, 'arithmetic'), quoting: 'arithmetic', evaluated: 'arithmetic' };
}

function ambiguous(walk: Walk, node: Range): void {
  const start = walk.origin(node.pos);
  if (walk.ambiguity && walk.ambiguity.start < start) return;
  walk.ambiguity = { start, text: walk.source.slice(start, walk.origin(node.end)) };
}

function visitChildren(walk: Walk, node: SyntaxNode, position: Position): void {
  forEachChild(node, (child) => visit(walk, child, position));
}

function enter(walk: Walk, node: SyntaxNode, position: Position): void {
  paint(walk, node, position);
  visitChildren(walk, node, position);
}

function visit(walk: Walk, node: SyntaxNode, outer: Position): void {
  switch (node.type) {
    case 'Script':
    case 'CompoundList':
      if (node.type === 'Script') noteErrors(walk, node);
      visitList(walk, node, outer);
      break;
    case 'Command':
      visitCommand(walk, node, outer);
      break;
    case 'Assignment':
      visitAssignment(walk, node, outer);
      break;
    case 'Word':
      enter(walk, node, outer.quoting === 'syntax' ? { ...outer, quoting: 'bare' } : outer);
      break;
    case 'SingleQuoted':
      paint(walk, node, outer.quoting === 'arithmetic' ? outer : { ...outer, quoting: 'single' });
      break;
    case 'AnsiCQuoted':
      if (node.text.slice(2, -1).includes("'")) ambiguous(walk, node);
      paint(walk, node, { ...outer, quoting: 'ansi' });
      break;
    case 'DoubleQuoted':
      enter(walk, node, { ...outer, quoting: 'double' });
      break;
    case 'LocaleString':
      enter(walk, node, { ...enclosed(outer, 'translation'), quoting: 'double' });
      break;
    case 'ParameterExpansion':
      visitParameter(walk, node, outer);
      break;
    case 'CommandExpansion':
    case 'ArithmeticCommandExpansion':
    case 'ProcessSubstitution':
      visitSubstitution(walk, node, outer);
      break;
    case 'ArithmeticCommand':
    case 'ArithmeticExpansion': {
      // Dash has only `$(( ))`. In the other forms it would see a heredoc or a comment.
      const text = node.type === 'ArithmeticCommand' ? node.body : node.text;
      if (!text.startsWith('$((') && /<<|\s#/.test(text)) ambiguous(walk, node);
      enter(walk, node, arithmetic(outer));
      break;
    }
    case 'ArithmeticFor': {
      const header = [node.initialize, node.test, node.update].filter((part) => part !== undefined);
      for (const part of header) enter(walk, part, arithmetic(outer));
      for (const part of header) visit(walk, part, arithmetic(outer));
      visit(walk, node.body, outer);
      break;
    }
    case 'TestBinary':
      visitComparison(walk, node, outer);
      break;
    case 'TestUnary':
      visitTestOperand(walk, node.operand, /^-[vR]$/.test(node.operator) ? { ...outer, evaluated: 'name' } : outer);
      break;
    case 'Redirect':
      // Bash expands the target of `>&` twice when it is not a number.
      visitChildren(walk, node, node.operator === '>&' ? { ...outer, evaluated: 'arithmetic' } : outer);
      break;
    case 'HereDoc':
      visitHeredoc(walk, node, outer);
      break;
    case 'For':
    case 'Select':
    case 'Function':
    case 'Coproc':
      forEachChild(node, (child) => child === node.name || visit(walk, child, outer));
      break;
    default:
      visitChildren(walk, node, outer);
      break;
  }
}

function visitList(walk: Walk, list: Extract<SyntaxNode, { type: 'Script' | 'CompoundList' }>, outer: Position): void {
  const declared: string[] = [];
  for (const { command, background } of list.commands) {
    const names = command.type === 'Command' && !background ? declaredWith(command, /A/) : [];
    for (const name of names.filter((each) => !walk.associative.has(each))) {
      walk.associative.add(name);
      declared.push(name);
    }
    visit(walk, command, outer);
  }
  for (const name of declared) walk.associative.delete(name);
}

function visitCommand(walk: Walk, command: Command, outer: Position): void {
  for (const name of declaredWith(command, /i/)) walk.integers.add(name);
  const evaluations: Map<SyntaxNode, Evaluation> = evaluatedArguments(command);
  forEachChild(command, (child) => {
    const evaluated = evaluations.get(child);
    visit(walk, child, evaluated ? { ...outer, evaluated } : outer);
  });
}

function subscript(walk: Walk, array: string, outer: Position): Position {
  return walk.associative.has(array) ? { ...enclosed(outer, 'parameter'), quoting: 'bare' } : arithmetic(outer);
}

function visitAssignment(walk: Walk, { name, index, value }: Assignment, outer: Position): void {
  if (index) visit(walk, index, subscript(walk, name, outer));
  const position: Position = walk.integers.has(name) ? { ...outer, evaluated: 'arithmetic' } : outer;
  visit(walk, value, position);
  if (value.type === 'Word' || walk.associative.has(name)) return;
  // In `a=([key]=value)` the key parses as part of a plain word.
  for (const element of value.elements) {
    const length = /^\[.*\]\+?=/s.exec(element.text)?.[0].length ?? 0;
    const end = walk.origin(element.pos + length);
    for (let offset = walk.origin(element.pos); offset < end; offset++) {
      const inner = walk.positions[walk.paint[offset] ?? 0] ?? position;
      walk.paint[offset] = walk.positions.push({ ...inner, evaluated: 'arithmetic' }) - 1;
    }
  }
}

function visitParameter(walk: Walk, node: ParameterExpansionPart, outer: Position): void {
  const inside = enclosed(outer, 'parameter');
  const quoted = outer.quoting === 'double' || outer.quoting === 'heredoc';
  // Whether a single quote in a quoted `${…}` hides a brace or a double quote depends on the shell.
  if (quoted && node.text.replace(/'[^'"{}`\\$]*'/g, '').includes("'")) ambiguous(walk, node);
  paint(walk, node, { ...inside, quoting: 'syntax' });
  if (node.index) visit(walk, node.index, subscript(walk, node.parameter, inside));
  const { operation } = node;
  if (operation?.type === 'Slice') visitChildren(walk, operation, arithmetic(inside));
  else if (operation?.type === 'Default') visitChildren(walk, operation, inside);
  // Surrounding quotes do not reach into a pattern or its replacement.
  else if (operation) visitChildren(walk, operation, { ...inside, quoting: 'bare' });
}

function visitComparison(walk: Walk, node: TestBinaryExpression, outer: Position): void {
  const position: Position = NUMERIC_TEST.test(node.operator) ? { ...outer, evaluated: 'arithmetic' } : outer;
  visitTestOperand(walk, node.left, position);
  visitTestOperand(walk, node.right, position);
}

/** Dash has no `[[`: it would run what follows `||` as a command, and take `>` for a redirection. */
function visitTestOperand(walk: Walk, operand: Word, outer: Position): void {
  let before = walk.origin(operand.pos);
  while (/[\s!(\\]/.test(walk.source[before - 1] ?? '')) before--;
  visit(walk, operand, /[|>]/.test(walk.source[before - 1] ?? '') ? enclosed(outer, 'test') : outer);
}

function visitHeredoc(walk: Walk, node: HereDoc, outer: Position): void {
  const quoting = node.delimiter?.quoted ? 'quoted-heredoc' : 'heredoc';
  enter(walk, node.body, {
    quoting,
    heredoc: node,
    enclosure: outer.enclosure ?? 'heredoc',
    backticks: outer.backticks,
  });
  if (node.closing && (walk.source[walk.origin(node.closing.end)] ?? '\n') !== '\n') ambiguous(walk, node.closing);
}

function visitSubstitution(walk: Walk, node: Omit<CommandExpansionPart, 'type'>, outer: Position): void {
  const backticks = node.text[0] === '`';
  // `${ command; }` is a substitution only from bash 5.3 on.
  const own = backticks ? 'backticks' : node.text.startsWith('${') ? 'parameter' : undefined;
  const inner: Position = {
    quoting: 'syntax',
    enclosure: outer.enclosure ?? own,
    backticks: outer.backticks + Number(backticks),
  };
  paint(walk, { pos: node.pos + 1, end: node.end - 1 }, inner);
  if (!node.script) throw new RangeError('The parser stopped at its nesting limit.');
  const { origin } = walk;
  if (node.script.source !== undefined) {
    const offsets = decodedOffsets(node.text, node.script.source);
    walk.origin = (offset) => origin(node.pos + (offsets[offset] ?? node.text.length - 1));
  }
  visit(walk, node.script, inner);
  walk.origin = origin;
}

/** Where each character of a script in backticks stood, before its escapes were removed. */
function decodedOffsets(written: string, decoded: string): number[] {
  const offsets: number[] = [];
  for (let offset = 1; offsets.length < decoded.length; offset++) {
    const escaped = written[offset] === '\\' && (written[offset + 1] === '\\' || decoded[offsets.length] !== '\\');
    offsets.push(offset);
    if (escaped) offset++;
  }
  return offsets;
}

function noteErrors(walk: Walk, { errors = [] }: ParsedScript): void {
  if (errors.some(({ message }) => message.includes('nesting'))) throw new RangeError('The parser reached its limit.');
  walk.error ??= errors[0];
}
