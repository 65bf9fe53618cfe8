// The floor, children, and the runs that are refused.
import { execSync } from 'node:child_process';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { mergeFloors } from '../../src/workspace/floor.ts';
import { eventually } from '../server/support.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';
import { attempts, boxed, chain, listener, withSandbox } from './support.ts';

const refusalOf = (started) =>
  started.then(
    () => 'it ran',
    (error) => [error.message, ...error.diagnostics.map(({ message }) => message)].join('\n'),
  );
const checkOf = async (box, code) => (await box.json(code, 'doctor')).checks.find(({ name }) => name === 'sandbox');
const LATE = chain({ id: 'first', bash: 'touch ran' }, { id: 'a', sandbox: true, bash: 'true' });

test.runIf(process.platform === 'linux').each([
  ['is missing', undefined, /bubblewrap is not installed\. Install it with: sudo .* bubblewrap/],
  ['is forbidden', 'echo "bwrap: setting up uid map: Permission denied" >&2; exit 1', /Permission denied.*AppArmor/],
  ['confines nothing', 'while [ "$1" != --chdir ]; do shift; done; cd "$2"; shift 3; exec "$@"', /did not confine/],
])('where bubblewrap %s, a run that needs it is refused before its first node', async (_how, script, said) => {
  const box = inProcess();
  if (script) fs.chmodSync(box.write(join(box.bin, 'bwrap'), `#!/bin/sh\n${script}`), 0o755);
  expect(await refusalOf(box.run(LATE))).toMatch(said);
  expect(box.exists('ran')).toBe(false);
  expect(await checkOf(box, 0)).toMatchObject({ status: 'absent', detail: expect.stringMatching(said) });
  expect((await box.run([{ id: 'a', bash: 'true' }])).status).toBe('succeeded');
  const inTrial = () => execSync('ls -l /proc/[0-9]*/cwd 2>/dev/null; :').includes(join(box.home, 'sandbox'));
  await eventually(inTrial).toBe(false);
});

test('scripted replies need no sandbox', async () => {
  const run = await inProcess().run([{ id: 'a', sandbox: true, prompt: 'Go.' }], { answers: { a: 'Gone.' } });
  expect(run.output).toBe('Gone.');
});

test.each([
  [
    { network: ['*.example.test'] },
    { sandbox: { network: ['example.test'] } },
    'lists example.test, which floor.network does not',
  ],
  [{ sandbox: 'all' }, { sandbox: { network: ['example.test'] } }, 'lists example.test, which floor.network does not'],
  [{ sandbox: 'all' }, { sandbox: { read: ['~/.ssh'] } }, 'no file can add a path outside the project'],
  [{ sandbox: 'all' }, { sandbox: { write: ['../beside'] } }, 'no file can add a path outside the project'],
  [{ sandbox: 'all' }, { secrets: ['CLOUD_KEY'] }, 'names the secret CLOUD_KEY'],
  [{}, { sandbox: { write: ['~/home/runs'] } }, 'it could answer a gate'],
])('under the floor %j, a child with %j is refused', async (floor, keys, said) => {
  const box = boxed({ CLOUD_KEY: 'from-the-environment' });
  box.config({ floor });
  box.save({ name: 'child', nodes: [{ id: 'a', bash: 'true', ...keys }] });
  expect(await refusalOf(box.run([{ id: 'c', workflow: 'child' }]))).toContain(said);
});

test('a floor that joins at a gate keeps a shell step from a host agent', async () => {
  const box = boxed();
  const steps = [
    { id: 'ok', type: 'gate', config: { message: 'Go?' } },
    { id: 'a', type: 'shell', config: { command: 'true' } },
  ];
  const paused = await box.run(linearFlow('main', steps), { drive: 'agent' });
  box.config({ floor: { sandbox: 'all' } });
  expect((await box.approve(paused)).error).toContain('cannot be enforced on a host agent');
});

test('two floors give the stricter sandbox, and the hosts that both allow', () => {
  const a = { deniedTools: [], sandbox: 'agents', network: ['*.example.test', 'only.test'] };
  const b = { deniedTools: [], sandbox: 'all', network: ['api.example.test:443', 'other.test'] };
  const both = { deniedTools: [], sandbox: 'all', network: ['api.example.test:443'] };
  expect([mergeFloors(a, b), mergeFloors(b, a), mergeFloors(a, { deniedTools: [] })]).toEqual([both, both, a]);
});

withSandbox('with the sandbox', () => {
  test('doctor tries it', async () => {
    expect(await checkOf(boxed(), 0)).toMatchObject({ status: 'ok' });
  });

  test('a host agent cannot drive, so the engine does', async () => {
    const box = boxed();
    const flow = linearFlow('main', [{ id: 'a', type: 'shell', config: { sandbox: true, command: 'true' } }]);
    expect(await refusalOf(box.run(flow, { drive: 'agent' }))).toContain('drive: "engine"');
    expect(await box.run(flow, { drive: 'auto' })).toMatchObject({ drive: 'engine', status: 'succeeded' });
  });

  test("a run in the user's home folder is refused", async () => {
    const box = boxed();
    box.env.HOME = box.dir;
    expect(await refusalOf(box.run(LATE))).toContain('holds your home folder');
  });

  test("a node adds to its workflow's sandbox, and a child cannot add to its caller's", async () => {
    const box = boxed();
    const [top, own, wanted] = [await listener(), await listener(), await listener()];
    const bash = `(${attempts({ top: `curl ${top.host}`, own: `curl ${own.host}`, wanted: `curl ${wanted.host}` })}) >> log`;
    box.save({ name: 'leaf', sandbox: { network: [wanted.host] }, nodes: [{ id: 'a', bash }] });
    box.save({ name: 'child', sandbox: false, nodes: [{ id: 'leaf', workflow: 'leaf', fan_out: { items: [1] } }] });
    const nodes = chain({ id: 'c', workflow: 'child', sandbox: { network: [own.host] } }, { id: 'b', bash });
    await box.run({ name: 'main', sandbox: { network: [top.host] }, nodes });
    expect(box.log()).toBe('top own top');
  });

  test('`agents` leaves a bash node free, and a floor that joins at a gate holds for the rest of the run', async () => {
    const box = boxed();
    box.write('../private', '');
    box.config({ floor: { sandbox: 'agents' } });
    const look = (name) => `if [ -e ~/private ]; then echo ${name}:out; else echo ${name}:in; fi >> log`;
    const loop = { prompt: 'Go.', until_bash: look('until'), max_iterations: 1 };
    const nodes = chain(
      { id: 'a', bash: look('bash') },
      { id: 'loop', sandbox: false, loop },
      { id: 'ok', approval: 'Go?' },
      { id: 'b', sandbox: false, bash: look('later') },
    );
    const paused = await box.run(nodes, { answers: { loop: 'Done.' } });
    box.config({ floor: { sandbox: 'all' } });
    expect(nodeOf(await box.approve(paused), 'b').status).toBe('succeeded');
    expect(box.log()).toBe('bash:out until:in later:in');
  });
});
