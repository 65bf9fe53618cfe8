// One contract for every provider, kept through the built executable.

import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CAPABILITIES } from '../../src/agents/providers/capabilities.ts';
import { withGit } from '../checkpoints/support.ts';
import { nodeOf } from '../support/sandbox.ts';
import { AGENTS, sandboxWith } from './agents.ts';
import { inOrder, SERVED, TOKENS, toolsOffered } from './model.ts';

describe.each(Object.keys(AGENTS))('%s', (name) => {
  const agent = AGENTS[name];
  const { reports } = CAPABILITIES[name] ?? CAPABILITIES['openai-compatible'];

  test('replies, and continues a conversation twice from one point, counting each turn alone', async () => {
    const { box, requests } = await sandboxWith(
      name,
      inOrder({ text: 'Reply one.' }, { text: 'Reply two.' }, { text: 'Reply three.' }),
    );
    const run = await box.run(0, [
      { id: 'a', prompt: 'Prompt one.' },
      { id: 'b', depends_on: ['a'], context: 'shared', prompt: 'Prompt two.' },
      { id: 'c', depends_on: ['b'], context: { resume: 'a' }, prompt: 'Prompt three.' },
    ]);
    expect(run.nodes.map((node) => node.output)).toEqual(['Reply one.', 'Reply two.', 'Reply three.']);
    const heard = requests.map((request) => [
      ...new Set(JSON.stringify(request.messages).match(/(Prompt|Reply) (one|two|three)\./g)),
    ]);
    expect(heard).toEqual([
      ['Prompt one.'],
      ['Prompt one.', 'Reply one.', 'Prompt two.'],
      ['Prompt one.', 'Reply one.', 'Prompt three.'],
    ]);
    const served = reports.includes('model') ? SERVED[name === 'claude' ? 'anthropic' : 'other'] : null;
    const costUsd = reports.includes('cost') ? expect.closeTo(0.0006, 8) : null;
    const usage = { inputTokens: TOKENS.input, outputTokens: TOKENS.output, costUsd };
    for (const node of run.nodes) expect(node).toMatchObject({ provider: name, model: served, usage });
  });

  test("goes on with a conversation in a fork, and works in the fork's files", async () => {
    const { box, requests } = await sandboxWith(
      name,
      inOrder({ text: 'Reply one.' }, agent.shell('touch here'), { text: 'Reply two.' }),
    );
    withGit(box).commit();
    const a = { id: 'a', prompt: 'Prompt one.' };
    const { id } = await box.run(0, [a, { id: 'b', depends_on: ['a'], bash: 'true' }]);
    box.save([a, { id: 'b', depends_on: ['a'], context: 'shared', prompt: 'Prompt two.' }]);
    const { worktree } = await box.json(0, 'fork', id, '--from', 'b');
    expect(JSON.stringify(requests[1].messages)).toMatch(/Reply one\..*You now work in.*Prompt two\./);
    expect([box.exists('here'), box.exists(join(worktree.path, 'here'))]).toEqual([false, true]);
  });

  test('writes files with its own tools, in the project and among the artifacts', async () => {
    const { box } = await sandboxWith(name, (request, number) => {
      const [, artifacts] = /Report to (\S+) now/.exec(JSON.stringify(request.messages));
      const replies = [
        agent.write(join(box.dir, 'made.txt'), 'one\n'),
        agent.write(`${artifacts}/report.txt`, 'two\n'),
      ];
      return [...replies, agent.shell('cat made.txt > copy.txt'), { text: 'Written.' }][number - 1];
    });
    const run = await box.run(0, [
      { id: 'a', prompt: 'Report to $ARTIFACTS_DIR now' },
      { id: 'b', depends_on: ['a'], bash: 'cat copy.txt "$ARTIFACTS_DIR/report.txt"' },
    ]);
    expect(run.nodes.map((node) => node.output)).toEqual(['Written.', 'one\ntwo']);
    expect(nodeOf(run, 'a').usage.outputTokens).toBe(4 * TOKENS.output);
    expect((await box.cli('logs', run.id, '--json')).stdout).toMatch(/Bash.*cat made.txt > copy.txt/);
  });

  test('does not run a tool that the floor denies, though the model calls it', async () => {
    const { box, requests } = await sandboxWith(
      name,
      (_request, number) =>
        [agent.shell('touch by-shell'), agent.write(join(box.dir, 'by-write'), 'x\n'), { text: 'Gave up.' }][
          number - 1
        ],
      { TRAMLINE_WORKFLOW_TOOL_DENYLIST: 'bash,WRITE,Edit' },
    );
    await box.run(0, [{ id: 'a', prompt: 'Go.', allowed_tools: ['Bash', 'Write', 'Edit'] }]);
    expect(requests).toHaveLength(3);
    expect(['by-shell', 'by-write'].filter(box.exists)).toEqual([]);
    expect(toolsOffered(requests[0]).filter((tool) => tool !== 'request_user_input')).toEqual([]);
  });

  test('gives structured output, and is asked again after a mismatch', async () => {
    const { box, requests } = await sandboxWith(name, (request, number) => {
      const verdict = number === 1 ? 'perhaps' : 'ship';
      if (!toolsOffered(request).includes('StructuredOutput')) return { text: JSON.stringify({ verdict }) };
      return number > 2 ? { text: 'Given.' } : { tool: 'StructuredOutput', input: { verdict } };
    });
    const verdict = { type: 'string', enum: ['ship', 'hold'] };
    const output_schema = { type: 'object', properties: { verdict }, required: ['verdict'] };
    const run = await box.run(0, [{ id: 'a', prompt: 'Decide.', output_schema }]);
    expect(nodeOf(run, 'a').output).toBe('{"verdict":"ship"}');
    expect(JSON.stringify(requests[1].messages)).toContain('perhaps');
  });
});
