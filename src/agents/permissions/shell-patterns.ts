// Holds a shell command to patterns such as `gh pr view:*`.
import { basename } from 'node:path';
import { type Command, forEachChild, parse, type Redirection, type SyntaxNode, type Word } from 'unbash';

/** Syntax that only joins commands or spells a word. Anything else can run or write what no pattern shows. */
const PLAIN_SYNTAX = new Set([
  ...['Script', 'Statement', 'AndOr', 'Pipeline', 'Negation', 'Subshell', 'BraceGroup', 'CompoundList', 'Command'],
  ...['Word', 'Literal', 'SingleQuoted', 'DoubleQuoted', 'Glob', 'SimpleExpansion', 'CommandExpansion'],
  ...['Redirect', 'FileDescriptor', 'HereString', 'HereDoc', 'HereDocDelimiter', 'HereDocBody'],
]);
const FIXED_PARTS = new Set(['Word', 'Literal', 'SingleQuoted', 'DoubleQuoted']);
/** Programs that take shell source as an argument. */
const SHELLS = new Set(['sh', 'bash', 'dash', 'zsh', 'ksh', 'eval', 'trap', 'alias', 'env', 'su', 'watch']);
/** Stands for a word that is known only when the command runs. No command holds it, as no argument can. */
const UNKNOWN = '\0';

function nodesOf(root: SyntaxNode): SyntaxNode[] {
  const nodes = [root];
  for (const node of nodes) forEachChild(node, (child) => void nodes.push(child));
  return nodes;
}

function isBroken(node: SyntaxNode): boolean {
  if (node.type === 'CommandExpansion' || node.type === 'ProcessSubstitution') return !node.script;
  return node.type === 'Script' && Boolean(node.errors?.length);
}

function wordsOf(command: Command): string[] {
  const isFixed = (word: Word): boolean => nodesOf(word).every((part) => FIXED_PARTS.has(part.type));
  return [...(command.name ? [command.name] : []), ...command.args].map((word) =>
    word.type === 'Word' && isFixed(word) ? word.value : UNKNOWN,
  );
}

function touchesFile(redirect: Redirection): boolean {
  if (redirect.type !== 'Redirect') return false;
  const target = redirect.target?.text ?? '';
  return target !== '/dev/null' && !(/^[<>]&$/.test(redirect.operator) && /^(\d|-)$/.test(target));
}

/** `x:*` and `x *` are `x` with any arguments, and elsewhere `*` is any text. */
function matcher(pattern: string): RegExp {
  const stem = pattern.replace(/[: ]\*$/, '');
  const words = stem.replace(/["']/g, '').trim().replace(/\s+/g, ' ');
  const source = words.replace(/[.+?^${}()|[\]\\]/g, '\\$&').replaceAll('*', '.*');
  return new RegExp(`^${source}${stem === pattern ? '' : '( .*)?'}$`, 's');
}

/** Why the command is more than the patterns allow: every command in it has to match one. */
export function beyondPatterns(source: string, patterns: string[]): string | undefined {
  // The whole command, spelt out by the file's author.
  if (patterns.includes(source.trim()) && !source.includes('*')) return undefined;
  const matchers = patterns.map(matcher);
  for (const node of nodesOf(parse(source))) {
    if (isBroken(node)) return 'it is not valid shell';
    if (!PLAIN_SYNTAX.has(node.type)) return `it uses shell syntax that no pattern covers (${node.type})`;
    if (node.type === 'Redirect' && touchesFile(node)) return 'it redirects to or from a file';
    if (node.type !== 'Command') continue;
    const words = wordsOf(node);
    // A space inside a word must not pass for the space between two.
    const line = words.map((word) => word.replaceAll(' ', UNKNOWN)).join(' ');
    if (!matchers.some((pattern) => pattern.test(line)))
      return `"${words.join(' ').replaceAll(UNKNOWN, '…')}" matches no allowed pattern`;
  }
  return undefined;
}

function mayMatch(words: string[], pattern: string): boolean {
  const [program = '', ...wanted] = pattern.replace(/[: ]\*$/, '').split(/\s+/);
  // Any word may be the program, which sees through `env`, `sudo` and `xargs`.
  return words.some((word, start) => {
    const rest = words.slice(start + 1);
    if (word === UNKNOWN) return start === 0;
    if (matcher(pattern).test([basename(word), ...rest].join(' '))) return true;
    if (basename(word) !== basename(program) || !pattern.endsWith('*')) return false;
    // Options may stand between the words, as in `git -C . push`.
    return wanted.every((part) => rest.some((other) => other === UNKNOWN || matcher(part).test(other)));
  });
}

/** Why the command may run something that a denied pattern names. It cannot see inside a script or a program. */
export function withinPatterns(source: string, patterns: string[]): string | undefined {
  for (const node of nodesOf(parse(source))) {
    if (isBroken(node)) return 'it is not valid shell';
    if (node.type !== 'Command') continue;
    const words = wordsOf(node);
    const hit = patterns.find((pattern) => mayMatch(words, pattern));
    if (hit) return `it may run the denied "${hit}"`;
    const shell = words.findIndex((word) => SHELLS.has(basename(word)));
    if (shell < 0) continue;
    const scripts = words.slice(shell + 1).filter((word) => !word.startsWith('-'));
    const isUnseen = scripts.includes(UNKNOWN) || (scripts.length === 0 && shell === 0 && words[0] !== 'env');
    if (isUnseen) return 'it hands a shell source that cannot be checked against the denied patterns';
    const inner = scripts.filter((word) => word !== source).map((word) => withinPatterns(word, patterns));
    if (inner.some(Boolean)) return inner.find(Boolean);
  }
  return undefined;
}
