import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import fc from 'fast-check';
import type { Reference } from '../../src/expression/types.ts';

export const HOSTILE = `it's "two"  words $(echo ran) \`echo ran\` \${HOME} $& \\n * {a,b} ; echo ran #\nEOF\n\t) } \\`;

const PIECES = [...`'"\`\\$!&|;#*?[]{}()<>~=%- \t\n\r\x01\x7faé😀`, '$(echo ran)', '\nEOF\n', '\\\n', "'\\''", '"""'];

/** The same awkward values on every run. */
export const values = (count: number) => [
  HOSTILE,
  '',
  ...fc.sample(fc.string({ unit: fc.constantFrom(...PIECES), maxLength: 12 }), { seed: 7, numRuns: count }),
  ...fc.sample(fc.string({ unit: 'grapheme' }), { seed: 7, numRuns: 3 }),
];

export const reference = (name: string): Reference => ({
  from: { kind: 'input', name },
  path: [],
  missing: 'empty',
  written: `{{${name}}}`,
});

export const spansOf = (source: string) =>
  [...source.matchAll(/\$(\w)\.output/g)].map((match) => ({
    start: match.index,
    end: match.index + match[0].length,
    value: [reference(match[1])],
  }));

export function run(program: string, args: string[], env = {}) {
  const scratch = mkdtempSync(join(tmpdir(), 'tramline-shell-'));
  // So that a pattern which is not quoted has something to match.
  writeFileSync(join(scratch, 'a'), '');
  const result = spawnSync(program, args, {
    cwd: scratch,
    env: { PATH: process.env.PATH, LC_ALL: 'C.UTF-8', ...env },
    encoding: 'utf8',
    stdio: ['ignore', 'pipe', 'pipe'],
  });
  rmSync(scratch, { recursive: true });
  if (result.error) throw result.error;
  return result.stdout + result.stderr;
}
