// Says why a text is not JSON, without quoting it.
import { type ParseError, parse, printParseErrorCode } from 'jsonc-parser/lib/esm/main.js';

/** Causes that are hard to see, by what stands at the fault. */
const CAUSES: [RegExp, string][] = [
  [/^```/, 'remove the Markdown fence around it'],
  [/^\w*\u00a0/, 'a no-break space stands where a plain one must'],
  [/^['‘’“”]/, 'text takes straight double quotes'],
  [/^-?(NaN|Infinity)/, 'JSON has no NaN or Infinity'],
  [/^\/[/*]/, 'JSON has no comments'],
];

/** The end of a sentence. */
export function causeOf(text: string, { error, offset }: ParseError): string {
  const [before, rest] = [text.slice(0, offset), text.slice(offset)];
  if (/^[\]}]/.test(rest) && before.trimEnd().endsWith(',')) return 'no comma may come before a closing bracket';
  const [, cause] = CAUSES.find(([sign]) => sign.test(rest)) ?? [];
  return (
    cause ??
    printParseErrorCode(error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase()
  );
}

/** The first fault of a text that `parseJson` refused. Its `line` counts from 1. */
export function jsonFault(text: string): { line: number; cause: string } {
  const source = text.replace(/^\ufeff/, '');
  if (source.trim() === '') return { line: 1, cause: 'it is empty' };
  const errors: ParseError[] = [];
  try {
    parse(source, errors, { disallowComments: true });
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  const [first] = errors;
  if (!first) return { line: 1, cause: 'it is nested too deeply' };
  return { line: source.slice(0, first.offset).split('\n').length, cause: causeOf(source, first) };
}
