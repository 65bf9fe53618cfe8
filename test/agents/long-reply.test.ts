import { readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { useProviders, WORK } from '../quota/providers.ts';
import { sandbox } from '../support/sandbox.ts';

test.each(['', '\n\n'])('a long reply that ends with %j is stored once, apart from what came before', async (end) => {
  const box = sandbox();
  const text = 'é word'.repeat(20_000) + end;
  await useProviders(box, { first: [{ ...WORK, text: 'I will look.' }, { text }] });
  const { id } = await box.run(0, [{ id: 'a', prompt: 'Hi' }]);
  const folder = join(box.home, 'runs', id);
  const sizes = readdirSync(folder, { recursive: true })
    .filter((name) => !name.startsWith('agents'))
    .map((name) => statSync(join(folder, name)).size);
  expect(sizes.filter((size) => size > 100_000)).toEqual([Buffer.byteLength(text)]);
  expect((await box.cli('logs', id, 'a')).stdout).toContain(text);
});
