// A failed turn's conversation through the engine: what continues it, and what the record says of it.
import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';

const REPLY = JSON.stringify('{"status":"success","output":"DONE"} <promise>DONE</promise>');

/** A Claude Code that calls a tool and is then overloaded, `failures` times. It notes which session each start continued. */
function flakyClaude(failures) {
  const p = inProcess({ DEPLOY_TOKEN: 'plum-4471-orchard' });
  const script = `#!/bin/sh
from=new; while [ $# -gt 0 ]; do [ "$1" = --resume ] && from=$2; shift; done
echo "$from" >> log; n=$(($(wc -l < log))); cat > prompt
echo '{"type":"system","subtype":"init","session_id":"s'$n'"}'
echo '{"type":"assistant","message":{"content":[{"type":"tool_use","id":"t","name":"Bash","input":{"command":"make"}}]}}'
echo '{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"t","is_error":true,"content":"no rule '$DEPLOY_TOKEN'"}]}}'
[ $n -le ${failures} ] && failed=true || failed=false
printf '%s\\n' '{"type":"result","subtype":"success","is_error":'$failed',"api_error_status":529,"result":${REPLY},"permission_denials":[{"tool_name":"Write","tool_input":{}}]}'
`;
  chmodSync(p.write(join(p.bin, 'claude'), script), 0o755);
  return p;
}

const retry = (max_attempts) => ({ max_attempts, delay_ms: 1 });
const SHAPES = {
  graph: (_p, tries) => [{ id: 'a', prompt: 'Work.', retry: retry(tries) }],
  loop: (_p, tries) => [{ id: 'a', loop: { prompt: 'Work.', until: 'DONE', max_iterations: 2 }, retry: retry(tries) }],
  group: (p, tries) => [{ id: 'g', loop_group: { until: 'DONE', max_iterations: 2, nodes: SHAPES.graph(p, tries) } }],
  child(p, tries) {
    p.save({ name: 'child', nodes: SHAPES.graph(p, tries) });
    return [{ id: 'call', workflow: 'child' }];
  },
  flow: (_p, tries) =>
    linearFlow('main', [{ id: 'a', type: 'instruction', config: { prompt: 'Work.', retry: retry(tries) } }]),
};

test.each(Object.keys(SHAPES))('in a %s, a retry and a resume each go on from the attempt before', async (shape) => {
  const p = flakyClaude(2);
  const failed = await p.run(SHAPES[shape](p, 1));
  expect(failed.status).toBe('failed');
  expect((await p.resume(failed)).status).toBe('succeeded');
  expect(p.log()).toBe('new s1 s2');
  expect(p.read('prompt')).toMatch(/^Work\..*Go on from where it stopped/s);
});

test.each([
  ['graph', 'with --from', { from: 'a' }, 'Work.'],
  ['flow', 'with --from', { from: 'a' }, 'Work.'],
  ['graph', 'of an edited prompt', {}, 'Rest.'],
])('in a %s, a resume %s starts over', async (shape, _how, options, prompt) => {
  const p = flakyClaude(1);
  const workflow = SHAPES[shape](p, 0);
  const failed = await p.run(workflow);
  p.save(JSON.parse(JSON.stringify(workflow).replace('Work.', prompt)));
  await p.resume(failed, options);
  expect(p.log()).toBe('new new');
});

test("the feed and the record have a call's result, the denials and the session", async () => {
  const p = flakyClaude(2);
  const run = await p.run(SHAPES.graph(p, 1));
  delete p.env.DEPLOY_TOKEN;
  const agentSession = { id: 's2', command: `cd ${p.dir} && claude --resume s2` };
  expect(nodeOf(run, 'a')).toMatchObject({ agentSession, denials: [{ tool: 'Write', calls: 2 }] });
  expect((await p.events(run, 'tool.ended'))[0]).toMatchObject({
    tool: 'Bash',
    call: 't',
    output: expect.stringMatching(/^no rule (?!.*4471)./),
    failed: true,
  });
  expect((await p.events(run, 'turn.ended'))[1]).toMatchObject({ agentSession, outage: { kind: 'down' } });
  const { causes } = await p.open().runs.explain(run.id);
  expect(causes.at(-1).text).toContain(
    `refused 2 calls of Write. Take its conversation over with \`${agentSession.command}\``,
  );
});
