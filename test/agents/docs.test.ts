import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { CAPABILITIES, FEATURES } from '../../src/agents/providers/capabilities.ts';

const read = (path) => readFileSync(new URL(path, import.meta.url), 'utf8');
const page = read('../../docs/agents.md');

test('the table of capabilities is the declaration', () => {
  const all = Object.values(CAPABILITIES);
  const mark = (holds) => all.map((entry) => (holds(entry) ? 'yes' : 'no'));
  const rows = [
    ['', ...Object.keys(CAPABILITIES).map((type) => `\`${type}\``)],
    Array(all.length + 1).fill('---'),
    ...Object.entries(FEATURES).map(([feature, words]) => [words, ...mark((entry) => entry.honours.includes(feature))]),
    ...['model', 'tokens', 'cost'].map((fact) => [`reports ${fact}`, ...mark((entry) => entry.reports.includes(fact))]),
  ];
  const ties = Object.entries(CAPABILITIES).flatMap(([type, { ties = [] }]) =>
    ties.map(({ tools, needs, why }) => `- \`${type}\` cannot give ${tools.join(', ')} without ${needs}: ${why}.`),
  );
  const [, shown] = /## What each provider can do\n\n(.*?\n\n.*?)\n\n/s.exec(page);
  expect(shown).toBe(`${rows.map((cells) => `| ${cells.join(' | ')} |`).join('\n')}\n\n${ties.join('\n')}`);
});

test('the versions that the page names are the pinned ones', () => {
  for (const [name, version] of Object.entries(JSON.parse(read('../contract/package.json')).dependencies))
    expect(page).toContain(`\`${name}\` ${version}`);
});
