// The whole job, unattended: the pinned Claude Code in the sandbox, a scripted model, and a stand-in for `gh`.
import { execFileSync } from 'node:child_process';
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { AGENTS, useAgent } from '../contract/agents.ts';
import { scriptedModel } from '../contract/model.ts';
import { addSandbox, filesHolding, withSandbox } from '../sandbox/support.ts';
import { serve } from '../server/support.ts';
import { receiver } from '../support/receiver.ts';
import { nodeOf, sandbox, TRICKY } from '../support/sandbox.ts';
import { openApp } from './support.ts';

const TOKEN = 'the-token-that-can-push';
const eventually = (read) => expect.poll(read, { timeout: 90_000, interval: 200 });

const GH = `echo "$1 $2 \${GH_TOKEN:+with the token}" >> "$HOME/gh.log"
case "$1 $2" in
  'issue list') echo '[{"number": 7}]' ;;
  'issue view') cat "$HOME/issue.json" ;;
  'pr create') { echo "$4"; cat; } > "$HOME/pull-request" ;;
  'pr checks') test -e "$HOME/green" || exit 8 ;;
esac`;

function repository() {
  const box = addSandbox(sandbox());
  const git = (...args) => execFileSync('git', args, { cwd: box.dir, env: box.env, encoding: 'utf8', stdio: 'pipe' });
  for (const [name, source] of Object.entries({ gh: GH, make: 'grep -q tax total.js' }))
    chmodSync(box.write(join(box.bin, name), `#!/bin/bash\n${source}\n`), 0o755);
  box.write('../issue.json', { title: TRICKY, body: 'Totals lack the tax.', comments: [] });
  box.write('../.gitconfig', '[user]\nname = Test\nemail = test@example.com\n');
  box.write('total.js', 'total = price\n');
  git('init', '-b', 'main');
  git('add', '.');
  git('commit', '-m', 'Begin');
  git('init', '--bare', '../remote.git');
  git('remote', 'add', 'origin', join(box.root, 'remote.git'));
  return { box, git };
}

/** It edits, finds its quota spent, and reports. In the rework it hangs once, for the service to be killed. */
function agentScript(state) {
  const { shell } = AGENTS.claude;
  return (request) => {
    const said = JSON.stringify(request.messages);
    if (said.includes('Name the rate')) {
      if (said.includes('price * tax_rate')) return { text: 'Added the tax, with a named rate.' };
      return state.hangs++ === 0 ? { stall: true } : shell('echo "total = price * tax_rate" > total.js');
    }
    if (!said.includes('price + tax'))
      return shell('echo "total = price + tax" > total.js; echo "token: [$GH_TOKEN]"; cat ~/issue.json');
    if (state.spent++ > 0) return { text: 'Added the tax.' };
    const limit = {
      status: 'rejected',
      reset: `${Math.ceil(Date.now() / 1000) + 3}`,
      'representative-claim': 'five_hour',
    };
    const headers = Object.entries(limit).map(([name, value]) => [`anthropic-ratelimit-unified-${name}`, value]);
    return { status: 429, headers: Object.fromEntries(headers) };
  };
}

withSandbox('issue-bot', () => {
  test('takes an issue to a green pull request, through a spent quota, a rework and a kill', {
    timeout: 300_000,
  }, async () => {
    const { box, git } = repository();
    const state = { spent: 0, hangs: 0 };
    const model = await scriptedModel(agentScript(state));
    const phone = await receiver();
    const config = useAgent(box, 'claude', model.url);
    // Only a plan has a limit that resets.
    Object.assign(box.env, { CLAUDE_CODE_OAUTH_TOKEN: box.env.ANTHROPIC_API_KEY, ANTHROPIC_API_KEY: undefined });
    box.write('../token', TOKEN);
    const secrets = { GH_TOKEN: { command: 'cat ~/token' } };
    box.write(join(box.home, 'config.json'), { ...config, secrets, notify: [{ type: 'ntfy', url: phone.url }] });
    await box.json(0, 'list');
    const starter = join(box.home, 'workflows/issue-bot.yaml');
    box.write(starter, box.read(starter).replace('every: 30s', 'every: 1s'));
    expect((await box.json(0, 'enable', 'issue-bot')).triggers).toMatchObject([{ items: 1 }]);

    const options = { viewport: { width: 375, height: 667 }, isMobile: true, hasTouch: true };
    const { page, server, button, runIs } = await openApp(box, '/triggers', options);
    await eventually(() => phone.requests.length).toBe(1);
    const [{ id }] = await server.get('/runs');
    await page.goto(phone.requests[0].headers.click);
    await page.getByRole('region', { name: 'Changes so far' }).scrollIntoViewIfNeeded();
    await button('Comment on line 1').tap();
    await page.getByLabel('Comment on total.js:1', { exact: true }).fill('Name the rate.');
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(375);
    await page.getByRole('button', { name: /^Reject and rework/ }).tap();

    await eventually(() => state.hangs).toBe(1);
    server.child.kill('SIGKILL');
    await server.child.done;
    const second = await serve(box, server.port);
    await eventually(async () => (await second.get('/inbox'))[0]?.message).toContain('with a named rate');
    await page.reload();
    await button('Approve').tap();
    await eventually(async () => (await second.get(`/runs/${id}`)).sleeping.map(({ node }) => node)).toEqual([
      'checks',
    ]);
    box.write('../green', '');
    await runIs('succeeded');

    const record = await second.get(`/runs/${id}`);
    expect([record.trigger, (await second.get('/runs')).length]).toEqual([{ name: 'labelled', key: '7' }, 1]);
    expect(nodeOf(record, 'review').answer.via).toBe('browser');
    expect((await box.cli('logs', id, '--json')).stdout).toContain('"reason":"quota"');
    expect(git('--git-dir=../remote.git', 'show', `${record.worktree.branch}:total.js`)).toBe(
      'total = price * tax_rate\n',
    );
    expect(box.read('../pull-request')).toBe(`Fix: ${TRICKY}\nAdded the tax, with a named rate.\n\nFixes #7\n`);
    expect(box.read('../gh.log').match(/.*with the token/g)).toEqual(['pr create with the token']);
    expect(model.bodies.join()).toMatch(/token: \[\]\\ncat: .*issue.json: No such file/);
    expect([filesHolding(box.home, TOKEN), git('status', '--porcelain'), box.read('total.js')]).toEqual([
      [],
      '',
      'total = price\n',
    ]);
  });
});
