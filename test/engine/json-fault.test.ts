import { expect, test } from 'vitest';
import { jsonFault } from '../../src/expression/json-fault.ts';
import { itemsIn } from '../../src/triggers/poll-command.ts';
import { sandbox } from '../support/sandbox.ts';

test.each([
  ['\n', 1, /empty/],
  ['\ufeff```json\n{}\n```', 1, /Markdown fence/],
  ['{\n"n": -Infinity}', 2, /no NaN or Infinity/],
  ['{\n"n": 1,\n}', 3, /no comma/],
  ['// exported\n{}', 1, /no comments/],
  ['{"n": 1\n"m": 2}', 2, /comma expected/],
  ['['.repeat(100_000), 1, /nested too deeply/],
])('text %# that is not JSON is told by its line and its cause', (text, line, cause) => {
  expect(jsonFault(text)).toEqual({ line, cause: expect.stringMatching(cause) });
});

test.each(['[\n  {"n": 1},\n  {"n": NaN}\n]', '{"n": 1}\n\n{"n": NaN}', '\n{"n": NaN}\n{"n": 1}'])(
  "a poll's error shows the line that is at fault: %j",
  (printed) => {
    expect(() => itemsIn(printed)).toThrow('not: {"n": NaN} (JSON has no NaN or Infinity)');
  },
);

test("a payload file's error names the line and the cause", async () => {
  const box = sandbox();
  const file = box.write('payload.json', '{\n  "state": "green",\n}\n');
  expect((await box.json(2, 'signal', 'last', 'go', '--payload-file', file)).error).toMatch(/Line 3: no comma/);
});
