import { expect, test } from 'vitest';
import { rewriteScript } from '../../src/expression/script/rewrite.ts';
import { sandbox } from '../support/sandbox.ts';
import { run, spansOf, values } from './support.ts';

// `§` is the reference, in a script and in what it gives.
const rewrite = (language, body: string) => {
  const source = body.replaceAll('§', () => '$a.output');
  return rewriteScript(source, language, spansOf(source));
};

const JAVASCRIPT = [
  ['"a§\\n§"', 'a§\n§'],
  ["'§' /* § */", '§'],
  ['`$§${"§"}§`', '$§§§'],
  ['String.raw`\\n§\\§`', '\\n§\\§'],
  ['Object.keys({ "k§": 1 })[0]', 'k§'],
  ['§', '§'],
];
const PYTHON = [
  ['"a§\\n§"', 'a§\n§'],
  ['r"""\\n§\\§"""', '\\n§\\§'],
  [`f"{{§}}{1}{'§'}"`, '{§}1§'],
  ['b"§".decode()', '§'],
  ['"a""§" f"{1}§" "§"', 'a§1§§'],
  ['§', '§'],
];

test.each([
  ['javascript', JAVASCRIPT, process.execPath, '-e', '// §\nconsole.log(JSON.stringify([', ']))'],
  [
    'python',
    PYTHON,
    'python3',
    '-c',
    '# §\nfrom __future__ import annotations\nimport json\nprint(json.dumps([',
    ']))',
  ],
])('a value arrives byte for byte in %s', (language, cases, program, flag, open, close) => {
  const { source, problems } = rewrite(language, open + cases.map(([code]) => code).join(',\n') + close);
  expect(problems).toEqual([]);
  const value = values(40).join('');
  const file = sandbox().write(language, value);
  for (const env of [{ TRAMLINE_REF_1: value }, { TRAMLINE_REF_1_FILE: file }]) {
    const expected = cases.map(([, given]) => given.replaceAll('§', () => value));
    expect(JSON.parse(run(program, [flag, source], env))).toEqual(expected);
  }
  expect(JSON.parse(run(program, [flag, source], { TRAMLINE_REF_1: '{"a":[null]}' })).at(-1)).toEqual({ a: [null] });
});

test.each([
  ['javascript', '/§/.test(a)'],
  ['javascript', 'const § = 1'],
  ['javascript', 'import a from "§"'],
  ['javascript', 'a.§'],
  ['python', '§ = 1'],
  ['python', 'import §'],
  ['python', 'x§ + 1'],
])('%s refuses %j', (language, body) => {
  expect(rewrite(language, body).problems[0]?.message).toContain('value = "$a.output"');
});
