// The pages' own commands and files, through the built executable.
import { copyFileSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { load } from 'js-yaml';
import { expect, test } from 'vitest';
import { which } from '../../src/process/which.ts';
import { addSandbox, TESTS_SANDBOX } from '../sandbox/support.ts';
import { eventually, serve } from '../server/support.ts';
import { receiver } from '../support/receiver.ts';
import { blocksOf, reader, scriptedAgent } from './support.ts';

const SLOW = { timeout: 180_000 };

/** A page's blocks of commands. The count makes sure that a new block is run too. */
function commandsOf(page, count) {
  const blocks = blocksOf(page, 'sh');
  expect(blocks).toHaveLength(count);
  return blocks;
}

test('the tutorial', SLOW, async () => {
  const { box, sh } = reader();
  const [init, plan, check, run, explain, resume, approve, keep] = commandsOf('tutorial', 8);
  const [workflow, cases] = blocksOf('tutorial', 'yaml');
  const then = (code, script) => sh(code, script, { cwd: join(box.dir, 'demo') });
  await sh(0, init);
  box.write('demo/.tramline/workflows/first.yaml', workflow);
  expect(await then(0, plan)).toContain('at most 1');
  box.write('demo/.tramline/workflows/first.test.yaml', cases.replace('skipped', 'succeeded'));
  expect(await then(1, check)).toMatch(
    /nodes\.confirm: expected succeeded, got skipped .*first\.test\.yaml:12\n.*"check" failed/,
  );
  box.write('demo/.tramline/workflows/first.test.yaml', cases);
  await then(1, run);
  const explained = await then(0, explain);
  for (const language of ['text', 'diff']) expect(explained).toContain(blocksOf('tutorial', language)[0]);
  await then(3, resume);
  expect(await then(0, approve)).toMatch(/Add the tax.*\n-.*=> price;\n\+.*price \* 1\.2;\n$/s);
  expect(await then(0, keep)).toMatch(/3 passed.*100% \(1\/1\)/s);
  expect(await then(0, 'tramline diff last last')).toContain('are the same');
});

test('fixing an issue', SLOW, async () => {
  const { box, sh, repository } = reader();
  const [run, review, reject, undo, fork, apply, land] = commandsOf('guides/fix-an-issue', 7);
  const agent = await scriptedAgent((prompts, model) => {
    if (model === 'deep') return { total: 'total = taxed(price)' };
    return { total: prompts.includes('Give the rate a name.') ? 'total = price * tax_rate' : 'total = price + tax' };
  });
  box.write(join(box.home, 'config.json'), agent);
  await repository();
  box.write('.tramline/workflows/fix.yaml', blocksOf('guides/fix-an-issue', 'yaml')[0]);

  await sh(3, run);
  const diff = await sh(0, review);
  expect(diff).toContain('-total = price\n+total = price + tax\n');
  expect(diff).not.toContain('fix.yaml');
  await sh(3, reject);
  expect(box.read('total.js')).toBe('total = price * tax_rate\n');
  await sh(0, undo);
  await sh(3, fork);
  expect(box.read('total.js')).toBe('total = price\n');
  await sh(0, apply);
  await sh(0, land);
  expect(await sh(0, 'git --git-dir ../remote.git show fix-7:total.js')).toBe('total = taxed(price)\n');
  expect(box.read('../gh.log')).toBe('issue view 7 --json title,body\npr create --fill\n');
  expect(await sh(0, 'git worktree list')).not.toContain(box.home);
});

test.runIf(TESTS_SANDBOX)('running unattended', SLOW, async () => {
  const { box, sh, program, repository } = reader();
  const [check, turnOn, look, turnOff] = commandsOf('guides/unattended', 4);
  addSandbox(box);
  program('systemctl', 'true');
  const phone = await receiver();
  const config = JSON.parse(blocksOf('guides/unattended', 'json')[0]);
  config.notify[0].url = phone.url;
  const agent = await scriptedAgent(() => ({ total: 'total = price + tax' }));
  box.write(join(box.home, 'config.json'), { ...config, ...agent });
  await repository();

  expect(await sh(0, check)).toContain('open: proved to be behind a gate');
  box.write('../labelled.json', [{ number: 6 }]);
  const link = new URL(/https:\S+token=\S+/.exec(await sh(0, turnOn))[0]);
  box.write('../labelled.json', [{ number: 6 }, { number: 7 }]);
  // As systemd would.
  const server = await serve(box);
  await eventually(() => phone.requests.length).toBe(1);
  const [{ id }, ...others] = await server.get('/runs');
  expect([others, phone.requests[0].headers.click]).toEqual([
    [],
    expect.stringContaining(`${config.publicUrl}/runs/${id}`),
  ]);

  const signedIn = await fetch(`${server.url}/${link.search}`, { redirect: 'manual' });
  const cookie = signedIn.headers.get('set-cookie').split(';')[0];
  const headers = { cookie, origin: server.url, 'content-type': 'application/json' };
  await fetch(`${server.url}/api/runs/${id}/approve`, { method: 'POST', headers, body: '{}' });
  await eventually(async () => (await server.get(`/runs/${id}`)).endedAt).not.toBeNull();
  const { error, worktree } = await server.get(`/runs/${id}`);
  expect(error).toBeNull();
  expect(await sh(0, `git --git-dir ../remote.git show ${worktree.branch}:total.js`)).toBe('total = price + tax\n');
  expect(await sh(0, look)).toContain(id.slice(0, 8));
  await sh(0, turnOff);
  expect((await fetch(`${server.url}/api/runs`, { headers })).status).toBe(401);
});

test('comparing prompts', SLOW, async () => {
  const { box, sh, repository } = reader();
  const page = 'guides/compare-prompts';
  const [commit, evaluate, look] = commandsOf(page, 3);
  const agent = await scriptedAgent((prompts) => {
    if (prompts.includes('no special case')) return JSON.stringify({ pass: prompts.includes('round(') });
    return { total: prompts.includes('at its cause') ? 'total = round(price + tax)' : 'total = price + tax' };
  });
  box.write(join(box.home, 'config.json'), agent);
  await repository();
  const [workflow] = blocksOf('guides/fix-an-issue', 'yaml');
  box.write('.tramline/workflows/fix.yaml', workflow);
  await sh(0, commit);
  const [before, after] = blocksOf(page, 'diff')[0].replace(/^[-+]/gm, '').split('\n');
  box.write('.tramline/workflows/fix.yaml', workflow.replace(before, after));
  box.write('.tramline/workflows/fix.eval.yaml', blocksOf(page, 'yaml')[0]);

  const report = await sh(0, evaluate);
  expect(report).toContain(blocksOf(page, 'text')[0]);
  const [, id] = /Evaluation (\w+): 16 of 16 trials/.exec(report);
  const [, failed] = /before: rounding #1 +(\w+)/.exec(report);
  expect(await sh(0, look.replace('ID', id).replace('RUN', failed))).toContain('+total = price + tax');
  expect([box.read('total.js'), box.exists('../gh.log')]).toEqual(['total = price\n', false]);
});

/** Runs the commands of a job of the GitHub Actions file, in a fresh clone, with a new scratch folder. */
function actions({ box, sh }) {
  symlinkSync(which('gzip', process.env), join(box.bin, 'gzip'));
  const { jobs } = load(blocksOf('guides/ci', 'yaml')[0]);
  const scratchOf = (job) => join(box.root, `job ${job}`);
  for (const job of Object.keys(jobs)) mkdirSync(scratchOf(job));
  async function run(job) {
    rmSync(box.dir, { recursive: true });
    await sh(0, `git clone --no-local remote.git '${box.dir}'`, { cwd: box.root });
    const runner = { RUNNER_TEMP: scratchOf(job), GITHUB_STEP_SUMMARY: join(box.root, 'summary') };
    for (const { uses, run, env = {} } of jobs[job].steps) {
      const given = Object.keys(env).map((name) => [name, name === 'VERSION' ? 'v1.4.0' : `a-dummy-${name}`]);
      if (run) await sh(0, run, { ...runner, ...Object.fromEntries(given) });
      if (!uses?.startsWith('actions/download-artifact')) continue;
      copyFileSync(join(scratchOf('draft'), 'paused.tar.gz'), join(scratchOf(job), 'paused.tar.gz'));
      rmSync(scratchOf('draft'), { recursive: true });
    }
  }
  return { run, draftHome: join(scratchOf('draft'), 'home') };
}

test('running in CI', SLOW, async () => {
  const machine = reader();
  const { box, repository } = machine;
  const { run, draftHome } = actions(machine);
  box.write(join(draftHome, 'config.json'), await scriptedAgent(() => 'Totals include the tax.'));
  box.save([{ id: 'a', bash: 'true' }]);
  box.write('.tramline/workflows/main.test.yaml', { workflow: 'main', cases: [{}] });
  await repository('total = price + tax');
  await run('check');
  await run('draft');
  expect(box.read('../summary')).toMatch(/Publish \w+ as v1\.4\.0.*Totals include the tax/s);
  expect(box.exists('../notes')).toBe(false);
  await run('publish');
  expect(box.read('../notes')).toBe('Totals include the tax.');
});

test('the jobs for CI carry large outputs and artifacts, and repeat no node', SLOW, async () => {
  const machine = reader();
  const { box, repository } = machine;
  const { run } = actions(machine);
  const ship = '{ cat "$ARTIFACTS_DIR/out"; tail -n 1 "$TRAMLINE_NODE_build_OUTPUT_FILE"; } > shipped';
  const nodes = [
    { id: 'build', bash: 'echo once >> ../built; echo parcel > "$ARTIFACTS_DIR/out"; seq 50000' },
    { id: 'confirm', depends_on: ['build'], approval: 'Ship?' },
    { id: 'ship', depends_on: ['confirm'], irreversible: true, bash: ship },
  ];
  box.save({ name: 'release', nodes });
  await repository();
  await run('draft');
  await run('publish');
  expect([box.read('../built'), box.read('shipped')]).toEqual(['once\n', 'parcel\n50000']);
});
