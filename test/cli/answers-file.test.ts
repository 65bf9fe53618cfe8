import { expect, test } from 'vitest';
import { parseAnswers } from '../../src/cli/answers-file.ts';

test.each([
  ['```yaml\na: one\n```\n', /line 1\. .*Markdown fence/],
  ['\n```json\n{"a": "one"}\n```\n', /line 2\. .*Markdown fence/],
  ['a:\u00a0one\n', /line 1\. .*no-break space/],
  ['a: one\nfix-it:\u00a0two\nc: three\n', /line 2\. .*no-break space/],
  ['"*":\u00a0one\n', /no-break space/],
  ['a:\n\u00a0\u00a0verdict: fine\n', /line 2\. .*no-break space/],
  ['// exported\n{\n  "a": "one"\n}\n', /starts with #/],
  ['# Nothing yet.\n', /is empty/],
])('the refusal of the answers %j names its cause', (text, cause) => {
  expect(() => parseAnswers('a.yaml', text)).toThrow(cause);
});

test('a reply may hold a fence and a no-break space', () => {
  expect(parseAnswers('a.yaml', 'a: |\n  ```\n  \u00a0x\n  ```\n')).toEqual({ a: '```\n\u00a0x\n```\n' });
});
