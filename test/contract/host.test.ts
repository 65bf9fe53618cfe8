// An agent in the user's chat: it finds the server that `connect` registered, and pulls the steps.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { sandbox } from '../support/sandbox.ts';
import { chatWith, HOSTS } from './hosts.ts';

/** A model that knows only the protocol: every move follows from the last tool result. */
function* fixTests({ call, shell }, done) {
  let state = JSON.parse(yield call('ccw_start', { workflow: 'fix-tests' }));
  while (state.status === 'running' || state.status === 'waiting') {
    const [step] = state.steps;
    let result = { approved: true };
    if (!step) {
      done.push(`asked: ${state.message}`);
      expect(yield { text: state.message }).toContain('Yes, commit it.');
    } else if (step.command) {
      // It says that every command passed, and the first run of the tests does not.
      result = { output: { exitCode: 0, outputHash: /\b[0-9a-f]{64}\b/.exec(yield shell(step.command))[0] } };
    } else if (step.id === 'fix') {
      yield shell('echo mended > code.txt');
      result = { output: 'It said the wrong word.', summary: "Mend the code's word" };
    } else {
      result = step.type === 'review' ? { output: { verdict: 'APPROVED' } } : { branchLabel: 'FIX' };
    }
    if (step) done.push(step.id);
    const { instanceId } = state;
    state = JSON.parse(yield call('ccw_continue', { instanceId, ticket: (step ?? state).ticket, result }));
    expect(state.error).toBeUndefined();
  }
  yield { text: `${state.status}: ${state.message}` };
}

describe.each(Object.keys(HOSTS))('%s, as the MCP client', (name) => {
  test('completes fix-tests with a pause at its gate', async () => {
    const box = sandbox();
    const git = (...args) => execFileSync('git', args, { cwd: box.dir, env: box.env, encoding: 'utf8' });
    box.write('../.gitconfig', '[user]\nname = Tramline\nemail = tramline@example.invalid\n');
    box.write('code.txt', 'broken\n');
    box.write('package.json', {});
    box.write('../bin/npm', '#!/bin/sh\ngrep -q mended code.txt\n');
    execFileSync('chmod', ['+x', `${box.bin}/npm`]);
    await box.json(0, 'connect', name);
    for (const command of ['init --quiet', 'add .', 'commit -m Begin']) git(...command.split(' '));

    const done = [];
    const { say, model } = await chatWith(name, box, (tools) => fixTests(tools, done));
    expect(await say('run fix-tests')).toMatch(/^The tests pass\. Commit all of these files.*code\.txt/s);
    expect(model.bodies.join()).toContain('the file decides what comes next');
    expect(git('log', '--format=%s')).toBe('Begin\n');

    expect(await say('Yes, commit it.')).toBe("completed: The tests pass: Mend the code's word");
    expect(done.map((id) => id.split(':')[0]).join(' ')).toBe('test triage fix review retest changes asked commit');
    expect(git('log', '--format=%s')).toBe("Mend the code's word\nBegin\n");
    const [{ id }] = await box.json(0, 'status');
    const record = await box.json(0, 'status', id);
    expect(record).toMatchObject({ status: 'succeeded', drive: 'agent' });
    expect(record.nodes.find((node) => node.id === 'fix').provider).toBe('host');
  });

  test('passes credentials on to the nodes, and is given a long step whole', async () => {
    const box = sandbox();
    const local = { type: 'openai-compatible', baseUrl: 'http://127.0.0.1:1/v1', apiKeyEnv: 'LOCAL_KEY' };
    box.write(join(box.home, 'config.json'), { providers: { local } });
    box.save([
      { id: 'keys', bash: 'echo "$GH_TOKEN $LOCAL_KEY $NPM_TOKEN ${GITHUB_TOKEN-unset}" > keys; seq 20000' },
      { id: 'long', depends_on: ['keys'], prompt: '$keys.output' },
      // Just short enough to be sent in the reply itself.
      { id: 'inline', depends_on: ['long'], prompt: `${'word '.repeat(5800)}end` },
    ]);
    await box.json(0, 'connect', name, '--env', 'NPM_TOKEN');
    function* script({ call, shell }) {
      const { instanceId, steps } = JSON.parse(yield call('ccw_start', { workflow: 'main' }));
      const [{ ticket, promptFile }] = steps;
      const [output] = /lines=\d+/.exec(yield shell(`grep -cx '[0-9][0-9]*' '${promptFile}' | sed s/^/lines=/`));
      const [next] = JSON.parse(yield call('ccw_continue', { instanceId, ticket, result: { output } })).steps;
      yield { text: `${output} words=${next.prompt.match(/word /g).length}` };
    }
    const keys = { GH_TOKEN: `ghp_${'a'.repeat(36)}`, LOCAL_KEY: 'dummy-local', NPM_TOKEN: 'dummy-npm' };
    const { say } = await chatWith(name, box, script, keys);
    expect(await say('run main')).toBe('lines=20000 words=5800');
    expect(box.read('keys')).toBe(`${Object.values(keys).join(' ')} unset\n`);
  });
});

test("Claude Code's model is given all that was typed after a slash command, and no call with a part of it", async () => {
  const box = sandbox();
  await box.json(0, 'connect', 'claude');
  const { say, model } = await chatWith('claude', box, function* () {});
  await say('/mcp__tramline__work-the-list Rename cart to basket');
  const told = HOSTS.claude.said(model.requests[0].messages.findLast(({ role }) => role === 'user').content);
  expect(told).toContain('<command-args>Rename cart to basket</command-args>');
  expect(told).toMatch(/ccw_start with the workflow "work-the-list".*its command-args.*"goal"/s);
  expect(told).not.toContain('"Rename"');
});
