import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { serve } from '../server/support.ts';
import { githubHeaders, SECRET } from '../triggers/support.ts';
import { cluster, eventually } from './cluster.ts';

const scheduleIds = async (box, workflow) =>
  (await box.temporal('schedule', 'list', '-o', 'json')).output
    .match(new RegExp(`tramline-${workflow}-[\\w-]+?(?=")`, 'g'))
    ?.filter((id) => !/\d{4}-\d\d-/.test(id)) ?? [];

test("a Schedule starts runs with no service, from the stored copy and the branch's latest commit", async () => {
  const box = cluster();
  const script = (version) =>
    `import fs from 'node:fs'; fs.appendFileSync(process.env.TRAIL, \`${version} \${process.env.TRAMLINE_INPUTS_n} \${fs.readFileSync('code')}\\n\`)`;
  box.write('.tramline/scripts/note.mjs', script('enabled'));
  box.write('code', 'first');
  const triggers = {
    often: { every: '1s', inputs: { n: 7 } },
    nightly: { cron: '30 2 * * 1-5', timezone: 'Europe/Berlin' },
  };
  box.save({ name: 'timed', triggers, nodes: [{ id: 'a', script: 'note', runtime: 'node' }] });
  box.publish();
  await box.worker('one');
  await box.json(0, 'enable', 'timed');
  await eventually(() => expect(box.trail()).toContain('enabled 7 first'));

  box.write('.tramline/scripts/note.mjs', script('pulled'));
  box.write('code', 'second');
  execFileSync(
    'sh',
    ['-c', 'git -c user.name=t -c user.email=t@localhost commit -qam next && git push -q origin main'],
    { cwd: box.dir, env: box.env },
  );
  await eventually(() => expect(box.trail()).toContain('enabled 7 second'));
  const [often, nightly] = await box.json(0, 'triggers');
  expect(often).toMatchObject({ name: 'often', changed: true, lastRun: expect.any(String) });
  expect((await box.json(0, 'status', often.lastRun)).trigger).toEqual({ name: 'often', key: often.lastAt });
  const id = await eventually(async () => (await scheduleIds(box, 'timed-nightly'))[0] ?? expect.unreachable());
  const described = JSON.parse((await box.temporal('schedule', 'describe', '-s', id, '-o', 'json')).output);
  expect(Date.parse(described.info.futureActionTimes[0])).toBe(Date.parse(nightly.nextAt));

  await box.json(0, 'enable', 'timed');
  await eventually(() => expect(box.trail()).toContain('pulled 7 second'));
  await box.json(0, 'disable', 'timed');
  await eventually(async () => expect(await scheduleIds(box, 'timed')).toEqual([]));
  const keys = (await box.json(0, 'status')).map(({ trigger }) => trigger.key);
  expect(new Set(keys).size).toBe(keys.length);
});

test('a Schedule skips its times while its run is paused', async () => {
  const box = cluster();
  box.save({ name: 'gated', triggers: { t: { every: '1s' } }, nodes: [{ id: 'g', approval: 'Go?' }] });
  await box.worker('one');
  await box.json(0, 'enable', 'gated');
  const id = await eventually(async () => (await scheduleIds(box, 'gated'))[0] ?? expect.unreachable());
  await eventually(async () => {
    const { info } = JSON.parse((await box.temporal('schedule', 'describe', '-s', id, '-o', 'json')).output);
    expect([Number(info.overlapSkipped) > 1, (await box.json(0, 'status'))[0]?.status]).toEqual([true, 'paused']);
  });
  const runs = await box.json(0, 'status');
  await box.json(0, 'disable', 'gated');
  expect([runs.length, (await box.json(0, 'approve', runs[0].id)).status]).toEqual([1, 'succeeded']);
});

test('two services with homes of their own start one run for each item and delivery', async () => {
  const box = cluster({ HOOK: SECRET });
  const inputs = { what: '$event.what' };
  const triggers = {
    p: { poll: `echo '[{"what":"item"}]'`, inputs },
    h: { webhook: { verify: 'github', secret: 'HOOK' }, inputs },
  };
  box.save({ name: 'w', triggers, nodes: [{ id: 'a', bash: 'echo "$TRAMLINE_INPUTS_what" >> "$TRAIL"' }] });
  await box.worker('one');
  const homes = ['a', 'b'].map((name) => ({ TRAMLINE_HOME: `${box.root}/service-${name}` }));
  const body = '{"what":"delivery"}';
  for (const home of homes) await box.withEnv(home, () => box.json(0, 'enable', 'w'));
  for (const { url } of await Promise.all(homes.map((home) => box.withEnv(home, () => serve(box)))))
    expect((await fetch(`${url}/hooks/w/h`, { method: 'POST', body, headers: githubHeaders('1', body) })).status).toBe(
      202,
    );
  for (const home of homes) {
    await eventually(async () => {
      const listed = await box.withEnv(home, () => box.json(0, 'triggers'));
      expect(listed).toMatchObject([1, 2].map(() => ({ queued: 0, lastRun: expect.any(String) })));
    });
  }
  await eventually(async () =>
    expect((await box.json(0, 'status')).map(({ status }) => status)).toEqual(['succeeded', 'succeeded']),
  );
  expect(box.trail().sort()).toEqual(['delivery', 'item']);
});
