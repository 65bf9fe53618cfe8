import { expect, test } from 'vitest';
import { blocksOf } from '../docs/support.ts';
import { project } from './support.ts';

test('the cases on the page about testing pass', async () => {
  const p = project();
  const [workflow, cases] = blocksOf('testing', 'yaml');
  p.write('.tramline/workflows/triage.yaml', workflow);
  p.write('.tramline/workflows/triage.test.yaml', cases);
  expect(await p.workflows.test([])).toMatchObject({ ok: true, passed: 2, diagnostics: [] });
});
