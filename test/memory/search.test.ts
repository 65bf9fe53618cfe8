import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { DAY_MS, holdsSecret, newEntry } from '../../src/memory/entry.ts';
import { openStore } from '../../src/memory/open.ts';
import { MemoryStore } from '../../src/memory/store.ts';
import { Log } from '../../src/temporal/shared/log.ts';
import { sandbox } from '../support/sandbox.ts';

const NOW = Date.parse('2026-06-01');

function memory() {
  const store = new MemoryStore({ file: join(sandbox().root, 'memory.db') });
  onTestFinished(() => store.db.close());
  return {
    store,
    add: (content, daysOld = 0, more = {}) =>
      store.add(newEntry({ content, status: 'approved', ...more }, NOW - daysOld * DAY_MS)),
    found: (text, options = {}) => store.search(text, options, NOW).map(({ content }) => content),
  };
}

test('words are stemmed, an entry needs only some, and the commonest count only alone', () => {
  const { add, found } = memory();
  const texts = [
    'The payment tests fail at midnight',
    'The docs are tested on Fridays',
    'The café is shut',
    '支払いテストは不安定',
  ];
  for (const text of texts) add(text);
  expect(found('why is the payments test failing?')).toEqual(texts.slice(0, 2));
  expect(found('CAFE')).toEqual([texts[2]]);
  expect(found('テストが失敗')).toEqual([texts[3]]);
  expect(found('the')).toHaveLength(3);
});

test('any text is a query, and any text can be an entry', () => {
  const { add, found } = memory();
  const content = 'before\0after "quoted" \ud83d NEAR needle';
  add(content);
  const odd = [
    '"',
    "'; DROP TABLE entries; --",
    'a AND',
    'NOT',
    'OR',
    '(',
    '*',
    '^x',
    'summary:',
    '-{x}',
    '\0',
    '\ud83d',
    'ǀ',
    '',
  ];
  for (const text of odd) {
    expect(found(text)).toEqual([]);
    expect(found(`${text} needle ${text}`)).toEqual([content]);
  }
  expect(found('after')).toEqual([content]);
  expect(found(`${Array.from({ length: 5000 }, (_, n) => `w${n}`).join(' ')} needle`)).toEqual([content]);
});

test.each([
  [29, 'alpha beta'],
  [31, 'alpha gamma'],
])('an entry that is twice as relevant and %i days older: "%s" is first', (days, first) => {
  const { add, found } = memory();
  for (const text of ['delta beta', 'other one', 'other two', 'other three', 'other four'])
    add(text, 3000, { summary: 'same' });
  add('alpha beta', 400 + days, { summary: 'same' });
  add('alpha gamma', 400, { summary: 'same' });
  expect(found('alpha beta')[0]).toBe(first);
});

test('the limits, the status and staleness each leave entries out', () => {
  const { add, found } = memory();
  add('cache new', 1);
  add('cache old', 100);
  add('cache pending', 2, { status: 'pending' });
  add('cache rejected', 0, { status: 'rejected' });
  add('cache stale', 0, { staleAt: new Date(NOW).toISOString() });
  expect(found('cache')).toEqual(['cache new', 'cache old']);
  expect(found('cache', { pending: true })).toEqual(['cache new', 'cache pending', 'cache old']);
  expect(found('cache', { maxItems: 1 })).toEqual(['cache new']);
  expect(found('cache', { recencyDays: 99 })).toEqual(['cache new']);
});

test('an entry is not drafted again once edited or rejected, but is once it has gone stale', () => {
  const { store, add } = memory();
  const edited = store.review({ ...add('first words'), content: 'better words' });
  const rejected = add('wrong', 9, { status: 'rejected', staleAt: new Date(NOW - 1).toISOString() });
  const stale = add('expires', 9, { staleAt: new Date(NOW - 1).toISOString() });
  expect([add('first words'), add('wrong')]).toEqual([edited, rejected]);
  expect(add('expires', 0, { status: 'pending' }).memoryId).not.toBe(stale.memoryId);
  expect(store.list({}).map(({ status }) => status)).toEqual(['pending', 'approved', 'rejected']);
});

test('machines that share their changes agree, and what is forgotten is erased from the files', () => {
  const { root } = sandbox();
  const on = (name, work) => work(openStore({ file: join(root, name), shared: new Log(join(root, 'log')) }));
  const entry = on('a', (store) => store.add(newEntry({ content: 'xylophone' })));
  expect(on('b', (store) => store.add(newEntry({ content: 'xylophone' })))).toEqual(entry);
  on('b', (store) => store.review({ ...entry, status: 'approved' }));
  expect(on('a', (store) => store.search('xylophone', {}))).toHaveLength(1);
  on('a', (store) => store.forget(entry));
  for (const name of ['a', 'b', 'c']) expect(on(name, (store) => store.list({}))).toEqual([]);
  for (const name of ['a', 'a-wal', 'log/1.json', 'log/2.json'])
    expect(readFileSync(join(root, name), 'latin1')).not.toContain('xylophon');
});

test('a credential is told by its form, and words that only look like one are not', () => {
  const random = 'aB3dE6gH9jK2mN5pQ8sT1vW4yZ7';
  for (const text of [
    `ghp_${random}`,
    `sk-ant-api03-${random}`,
    `AKIA${'A'.repeat(16)}`,
    '-----BEGIN RSA PRIVATE KEY-----',
  ])
    expect(holdsSecret(`use ${text} here`, []), text).toBe(true);
  for (const text of [
    'sk-learn-compatible-estimators-v2',
    'npm_config_registry_override_2',
    `commit ${'3f'.repeat(20)}`,
  ])
    expect(holdsSecret(text, []), text).toBe(false);
});
