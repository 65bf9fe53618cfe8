import * as fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Conflict } from '../../src/checkpoints/move.ts';
import { tracked } from './support.ts';

const name = fc.constantFrom('a', 'b', 'c d', 'é', 'x.log');
const path = fc.array(name, { minLength: 1, maxLength: 2 }).map((names) => names.join('/'));
const content = fc.constantFrom('', 'one\n', 'two\n', 'one\r\n', 'a\r\nb\n', '\0\xff', '$Id$');
const mode = fc.constantFrom(0o644, 0o644, 0o755, 0o600, 0o664);
const edit = fc.oneof(
  { weight: 5, arbitrary: fc.record({ kind: fc.constant('write'), path, content, mode }) },
  fc.record({ kind: fc.constant('link'), path, content: fc.constantFrom('a', '..', 'nowhere') }),
  fc.record({ kind: fc.constant('chmod'), path, mode }),
  fc.record({ kind: fc.constant('remove'), path }),
);
const edits = (maxLength) => fc.array(edit, { maxLength });
const story = fc.record({
  committed: edits(6),
  uncommitted: edits(3),
  rounds: fc.array(fc.record({ node: edits(4), stages: fc.boolean(), user: edits(2) }), { minLength: 1, maxLength: 3 }),
});

function perform(root, list) {
  const stat = (file) => fs.lstatSync(file, { throwIfNoEntry: false });
  for (const { kind, path, content, mode } of list) {
    const file = join(root, path);
    const isBlocked = stat(dirname(file))?.isDirectory() === false;
    if (kind === 'chmod' || kind === 'remove') {
      if (isBlocked) continue;
      if (kind === 'remove') fs.rmSync(file, { recursive: true, force: true });
      else if (stat(file)?.isFile()) fs.chmodSync(file, mode);
      continue;
    }
    if (isBlocked) fs.unlinkSync(dirname(file));
    fs.mkdirSync(dirname(file), { recursive: true });
    if (kind === 'link' || !stat(file)?.isFile()) fs.rmSync(file, { recursive: true, force: true });
    if (kind === 'link') fs.symlinkSync(content, file);
    else {
      fs.writeFileSync(file, content, 'latin1');
      fs.chmodSync(file, mode);
    }
  }
}

const differing = (a, b) => Object.keys({ ...a, ...b }).filter((key) => a[key] !== b[key]);
const isIgnored = (key) => key.includes('x.log');
const collide = (a, b) => `${a}/`.startsWith(`${b}/`) || `${b}/`.startsWith(`${a}/`);

test("a restore gives back the exact bytes and modes, and never loses anything of the user's", async () => {
  const box = tracked(
    `echo '*.log' > .gitignore; echo '* text=auto ident' > .gitattributes; git add -A; git commit -qm first; git tag first`,
  );
  const outcomes = { restored: 0, refused: 0 };
  const check = async ({ committed, uncommitted, rounds }) => {
    box.sh('git reset -q --hard first; git clean -qxdff');
    perform(box.dir, committed);
    box.commit();
    perform(box.dir, uncommitted);
    const tree = await box.open();
    const [stretches, byUser, byNodes, original] = [[], new Set(), new Set(), {}];
    for (const { node, stages, user } of rounds) {
      const before = box.files();
      const work = () => [perform(box.dir, node), stages && box.sh('git add -A')];
      stretches.push(await tree.node(work));
      const after = box.files();
      for (const key of differing(before, after).filter((key) => !isIgnored(key) && !byNodes.has(key))) {
        byNodes.add(key);
        original[key] = before[key];
      }
      perform(box.dir, user);
      for (const key of differing(after, box.files())) if (byNodes.has(key)) byUser.add(key);
    }
    const now = box.files();
    const refusal = await tree.revert(...stretches).then(
      () => undefined,
      (error) => error,
    );
    outcomes[refusal ? 'refused' : 'restored']++;
    if (refusal) {
      expect(refusal).toBeInstanceOf(Conflict);
      expect(box.files()).toEqual(now);
      // Each file that it names is one that the user changed, or has something that must stay in its way.
      const isInTheWay = (key) => Object.keys(now).some((other) => other !== key && collide(key, other));
      const named = refusal.paths.map((key) => Buffer.from(key).toString('latin1'));
      expect(named.filter((key) => !byUser.has(key) && !isInTheWay(key))).toEqual([]);
      return;
    }
    const expected = { ...now };
    for (const key of byNodes) if (!byUser.has(key)) expected[key] = original[key];
    expect(box.files()).toEqual(expected);
  };
  const numRuns = Math.max(15, Math.ceil(Number(process.env.TORTURE_SEEDS ?? 0) / 10));
  await fc.assert(fc.asyncProperty(story, check), { seed: 16, numRuns, endOnFailure: true });
  expect(Math.min(outcomes.restored, outcomes.refused)).toBeGreaterThan(0);
}, 3_000_000);
