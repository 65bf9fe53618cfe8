// The JUnit XML that CI systems read.
import { resolve } from 'node:path';
import { writeWhole, writing } from '../workspace/files.ts';
import { clean } from './show/text.ts';

export const JUNIT_FLAG = { value: 'FILE', help: 'Also write the results there, as JUnit XML' } as const;

export interface JUnitCase {
  name: string;
  ms?: number;
  problem?: { kind: 'failure' | 'error'; text: string };
}

export interface JUnitSuite {
  name: string;
  file: string;
  cases: JUnitCase[];
}

/** XML 1.0 has no way to write a control character, half of a pair, U+FFFE or U+FFFF. */
const escaped = (text: string): string =>
  clean(text)
    .replace(/[\p{Cs}\ufffe\uffff]/gu, '\ufffd')
    .replace(/[<>&"]/g, (character) => `&#${character.charCodeAt(0)};`);

function opening(tag: string, attributes: Record<string, string | number>): string {
  const written = Object.entries(attributes).map(([name, value]) => ` ${name}="${escaped(String(value))}"`);
  return `<${tag}${written.join('')}`;
}

function counts(cases: JUnitCase[]): Record<string, number> {
  const count = (kind: string): number => cases.filter(({ problem }) => problem?.kind === kind).length;
  return { tests: cases.length, failures: count('failure'), errors: count('error') };
}

function caseLine({ name: classname, file }: JUnitSuite, { name, ms = 0, problem }: JUnitCase): string {
  const start = `    ${opening('testcase', { name, classname, file, time: (ms / 1000).toFixed(3) })}`;
  if (!problem) return `${start}/>`;
  const { kind, text } = problem;
  return `${start}>${opening(kind, { message: text.split('\n')[0] ?? '' })}>${escaped(text)}</${kind}></testcase>`;
}

export function writeJUnit(file: string, suites: JUnitSuite[]): void {
  const lines = [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `${opening('testsuites', counts(suites.flatMap(({ cases }) => cases)))}>`,
    ...suites.flatMap((suite) => [
      `  ${opening('testsuite', { name: suite.name, ...counts(suite.cases) })}>`,
      ...suite.cases.map((each) => caseLine(suite, each)),
      '  </testsuite>',
    ]),
    '</testsuites>\n',
  ];
  writing(file, 'Name another file for --junit.', () => writeWhole(resolve(file), lines.join('\n')));
}
