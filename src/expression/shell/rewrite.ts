import type { HereDoc } from 'unbash';
import type { ShellVariable } from '../../workflow/model.ts';
import { applyEdits, type Edit, maskSpans, type Rewritten, type Span, variableFor } from '../rewriting.ts';
import { copiedIntoArithmetic } from './copies.ts';
import { analyse, danglingBefore, FILLER, type Position } from './positions.ts';

/** The start and end of each comment. */
export function commentRanges(source: string): [number, number][] {
  return source.includes('#') ? (analyse(source)?.comments ?? []) : [];
}

/** Turns each reference into a read of a variable, in the form that its position needs. */
export function rewriteShell(source: string, spans: Span[]): Rewritten {
  const [first] = spans;
  if (!first) return { source, variables: [], problems: [] };
  const masked = maskSpans(source, spans, FILLER);
  const analysis = analyse(masked);
  if (!analysis) {
    const message = 'This script is nested too deeply to find its references. Move the nested part into a function.';
    return { source, variables: [], problems: [{ start: first.start, message }] };
  }

  const variables = new Map<string, ShellVariable>();
  const problems: Rewritten['problems'] = [];
  const edits: Edit[] = [];
  const quotedHeredocs = new Set<HereDoc>();
  for (const { start, end, value } of spans) {
    const position = analysis.at(start);
    if (position.quoting === 'comment') continue;
    const verbatim = position.quoting === 'single' || position.quoting === 'quoted-heredoc';
    const dangling = verbatim ? undefined : danglingBefore(masked, start);
    const written = source.slice(start, end);
    // A body that does not parse fails when it runs, and is reported as that.
    const problem = analysis.error ? undefined : whyNot(position, masked[start - 1] === '\\', written);
    if (problem) problems.push({ start, message: problem });
    if (problem || (dangling === '\\' && position.quoting !== 'ansi')) continue;

    const variable = variableFor(variables, value);
    if (position.evaluated === 'arithmetic') variable.integer = true;
    if (position.quoting === 'quoted-heredoc' && position.heredoc) quotedHeredocs.add(position.heredoc);
    // A `$` or a backslash just before the reference would change the meaning of the variable that replaces it.
    if (dangling && (dangling === '\\' || position.quoting !== 'ansi')) {
      const at = masked.lastIndexOf(dangling, start);
      edits.push({ start: at, end: at, text: '\\'.repeat(2 ** Math.min(position.backticks, 16)) });
    }
    edits.push({ start, end, text: read(variable.name, position.quoting) });
  }

  const delimiter = quotedHeredocs.size > 0 ? unusedDelimiter(source) : '';
  const unquoting = [...quotedHeredocs].flatMap((heredoc) => unquote(heredoc, delimiter));
  const rewritten = applyEdits(source, edits.concat(unquoting));
  const counted = source.includes('=') ? copiedIntoArithmetic(rewritten) : new Set();
  for (const variable of variables.values()) if (counted.has(variable.name)) variable.integer = true;
  return { source: rewritten, variables: [...variables.values()], problems };
}

function whyNot(position: Position, afterBackslash: boolean, written: string): string | undefined {
  if (position.quoting === 'syntax' || position.evaluated === 'name') {
    return `${written} stands in a name or a delimiter, where bash would not take it as data. Use a fixed name, and pass the value as in name="${written}".`;
  }
  if (position.backticks > 0 && (afterBackslash || position.quoting === 'quoted-heredoc')) {
    return `${written} stands where backticks change what a backslash means. Write $(…) in place of the backticks.`;
  }
  return undefined;
}

function read(name: string, quoting: Position['quoting']): string {
  switch (quoting) {
    case 'double':
    case 'heredoc':
    case 'quoted-heredoc':
    case 'arithmetic':
      return `\${${name}}`;
    case 'single':
      return `'"\${${name}}"'`;
    case 'ansi':
      return `'"\${${name}}"$'`;
    case 'bare':
    case 'syntax':
    case 'comment':
      return `"\${${name}}"`;
  }
}

function unusedDelimiter(source: string): string {
  const taken = new Set(source.match(/TRAMLINE_END_\d+/g));
  let number = 1;
  while (taken.has(`TRAMLINE_END_${number}`)) number++;
  return `TRAMLINE_END_${number}`;
}

/** Makes a quoted heredoc one that expands, with its own text escaped. The old delimiter may only be valid in quotes. */
function unquote(heredoc: HereDoc, delimiter: string): Edit[] {
  const { body } = heredoc;
  const escapes = Array.from(body.text.matchAll(/[\\$`]/g), ({ index }) => ({
    start: body.pos + index,
    end: body.pos + index,
    text: '\\',
  }));
  const delimiters = [heredoc.delimiter, heredoc.closing].flatMap((range) =>
    range ? [{ start: range.pos, end: range.end, text: delimiter }] : [],
  );
  return escapes.concat(delimiters);
}
