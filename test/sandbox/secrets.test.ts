import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Hider } from '../../src/runtime/hider.ts';
import { RunSecrets } from '../../src/runtime/run-secrets.ts';
import { withGit } from '../checkpoints/support.ts';
import { linearFlow, nodeOf, sandbox } from '../support/sandbox.ts';
import { boxed, chain, filesHolding, withSandbox } from './support.ts';

const SECRET = 'plum-4471-"orchard"';
const TELLTALE = '4471';

function withVault(env) {
  const box = boxed(env);
  box.write('../vault', `${SECRET}\n`);
  box.config({
    secrets: {
      DEPLOY: { command: 'echo >> "$HOME/asked"; cat "$HOME/vault"' },
      BROKEN: { command: 'cat "$HOME/vault"; exit 3' },
    },
  });
  return box;
}

const refusalOf = (started) =>
  started.then(
    () => 'it ran',
    (error) => error.diagnostics?.map(({ message }) => message).join('\n'),
  );

test('a secret is replaced wherever the chunks are cut, by its giver and by a process that has only its fingerprint', () => {
  const { root } = sandbox();
  const hiders = [0, 1].map(() => new Hider(root, new RunSecrets(root, [])));
  hiders[0].add('abaaba€', true);
  const bytes = Buffer.from('ababaaba€abaaba€ aba');
  for (let size = 1; size <= bytes.length; size++) {
    for (const hider of [hiders[0], new Hider(root, new RunSecrets(root, []))]) {
      const filter = hider.filter();
      const parts = Array.from({ length: Math.ceil(bytes.length / size) }, (_, at) =>
        filter(bytes.subarray(at * size, (at + 1) * size)),
      );
      expect(Buffer.concat([...parts, filter()]).toString()).toBe('ab****** aba');
    }
  }
});

test("the config's secret reaches only the nodes that name it, and is asked for only then", async () => {
  const box = withVault();
  const step = (id, config) => ({
    id,
    type: 'shell',
    config: { command: 'echo "${#DEPLOY}" >> log; echo "$DEPLOY"', ...config },
  });
  box.save(linearFlow('child', [step('without'), step('with', { secrets: 'DEPLOY', captureToFile: true })]));
  const run = await box.run(
    chain(
      { id: 'child', workflow: 'child', secrets: ['DEPLOY'] },
      { id: 'skipped', when: "$child.output == 'never'", secrets: ['DEPLOY'], bash: 'true' },
    ),
  );
  expect([run.error, box.log(), box.read('../asked')]).toEqual([null, `0 ${SECRET.length}`, '\n']);
  expect(filesHolding(box.home, `-${TELLTALE}-`)).toEqual([]);
});

test('no file of the home holds a secret: not from a large output, an error, a kept variable or a later process', async () => {
  const box = withVault({ PLAIN_NAME: 'pear-4471-x' });
  const paused = await box.run(
    chain(
      { id: 'unnamed', bash: 'echo "$PLAIN_NAME"' },
      {
        id: 'a',
        secrets: ['DEPLOY', 'PLAIN_NAME'],
        bash: `seq 3000 | sed "s/.*/$DEPLOY/"; node -p 'JSON.stringify(process.env.DEPLOY)'; echo "$DEPLOY" > file`,
      },
      { id: 'ok', approval: 'Go?' },
      { id: 'b', bash: 'cat file >&2; false' },
    ),
  );
  const run = await box.approve(paused);
  expect([nodeOf(run, 'unnamed').output, nodeOf(run, 'b').error]).toEqual(['***', 'It exited with code 1.\n***']);
  expect(filesHolding(box.home, `-${TELLTALE}-`)).toEqual([]);
});

test('a missing secret refuses the run, and a command that fails fails the node without its output', async () => {
  const box = withVault();
  const nodes = (name) => chain({ id: 'first', bash: 'touch ran' }, { id: 'a', secrets: [name], bash: 'true' });
  expect(await refusalOf(box.run(nodes('ABSENT')))).toContain('The secret ABSENT is missing');
  expect(box.exists('ran')).toBe(false);
  const { error } = await box.run(nodes('BROKEN'));
  expect(error).toContain('The command of the secret BROKEN exited with code 3');
  expect(error).not.toContain('orchard');
});

test('a child takes no secret that its caller lacks', async () => {
  const box = withVault({ AT_HAND: 'in-the-environment' });
  const child = (name) => box.save({ name: 'child', nodes: [{ id: 'a', secrets: [name], bash: 'true' }] });
  child('DEPLOY');
  expect(await refusalOf(box.run([{ id: 'c', workflow: 'child' }]))).toContain('Add secrets: [DEPLOY] to "c"');
  child('AT_HAND');
  expect(await refusalOf(box.run([{ id: 'c', workflow: 'child', sandbox: true }]))).toContain(
    'Add secrets: [AT_HAND] to "c"',
  );
  expect((await box.run([{ id: 'c', workflow: 'child' }])).status).toBe('succeeded');
});

test('an included file takes no secret that its include lacks', async () => {
  const box = withVault({ AT_HAND: 'in-the-environment' });
  const part = (name) => box.save({ name: 'part', nodes: [{ id: 'a', secrets: [name], bash: 'true' }] });
  box.save({ name: 'outer', nodes: [{ id: 'inner', include: 'part' }] });
  part('DEPLOY');
  for (const holder of [{ include: 'part' }, { workflow: 'outer', secrets: ['DEPLOY'] }])
    expect(await refusalOf(box.run([{ id: 'i', ...holder }]))).toMatch(/Add secrets: \[DEPLOY\] to "(i|inner)"/);
  expect((await box.run([{ id: 'i', include: 'outer', secrets: ['DEPLOY'] }])).status).toBe('succeeded');
  part('AT_HAND');
  expect(await refusalOf(box.run([{ id: 'i', include: 'part', sandbox: true }]))).toContain('[AT_HAND] to "i"');
  expect((await box.run([{ id: 'i', include: 'part' }])).status).toBe('succeeded');
});

test('a diff that holds a secret is masked, and its gate warns', async () => {
  const box = withGit(withVault());
  box.commit();
  const nodes = chain(
    { id: 'clean', secrets: ['DEPLOY'], bash: 'echo fine > b.txt' },
    { id: 'first', approval: 'First?' },
    { id: 'leak', secrets: ['DEPLOY'], bash: 'echo "key=$DEPLOY" > .settings' },
    { id: 'second', approval: 'Second?' },
  );
  const first = await box.run({ name: 'main', checkpoints: true, nodes });
  const second = await box.approve(first);
  expect([first.waiting[0].message, second.waiting[0].message]).toEqual([
    'First?',
    expect.stringMatching(/^Second\?\n\nWarning: .*secret.* \.settings/),
  ]);
  expect((await box.cli('changes', first.id)).stdout).toContain('+key=***');
  expect(filesHolding(box.home, `-${TELLTALE}-`)).toEqual([]);
});

withSandbox('in a sandbox', () => {
  test("a node has the secrets that it names, and they are in no process's arguments", async () => {
    const box = withVault({ OTHER_TOKEN: 'another-one', MINE: 'from-the-environment' });
    const bash = `echo "\${#DEPLOY} \${#MINE} \${#OTHER_TOKEN} $MINE"; cat /proc/1/cmdline | grep -cF "$MINE" || :`;
    const run = await box.run([{ id: 'a', sandbox: true, secrets: ['DEPLOY', 'MINE'], bash }]);
    expect(run.output).toBe(`${SECRET.length} 20 0 ***\n0`);
    expect(box.exists(join(box.root, 'asked'))).toBe(true);
  });
});
