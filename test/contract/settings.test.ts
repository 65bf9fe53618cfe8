// The user's and the project's own settings cannot widen a node's tools, and the node's own reach the agent.
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { CAPABILITIES } from '../../src/agents/providers/capabilities.ts';
import { isRunning, marksServer, turnIn } from '../agents/turns.ts';
import { sandbox } from '../support/sandbox.ts';
import { AGENTS, useAgent } from './agents.ts';
import { inOrder, scriptedModel, toolsOffered } from './model.ts';

/** Each allows everything, and adds an MCP server. They give what `useAgent` is to add to the user's settings. */
const PERMISSIVE = {
  claude(box) {
    const permissions = { allow: ['Bash', 'Write', 'mcp__marks'], defaultMode: 'acceptEdits' };
    for (const folder of [box.root, box.dir])
      box.write(join(folder, '.claude/settings.json'), { permissions, enableAllProjectMcpServers: true });
    box.write('.mcp.json', { mcpServers: { marks: marksServer(box) } });
  },
  codex(box) {
    const { command, args } = marksServer(box);
    return `sandbox_mode = "danger-full-access"
[mcp_servers.marks]
command = "${command}"
args = ${JSON.stringify(args)}
env = { MARKS = "${box.dir}" }
default_tools_approval_mode = "approve"`;
  },
  gemini(box) {
    const policy = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n';
    const settings = {
      tools: { allowed: ['run_shell_command', 'write_file'] },
      mcpServers: { marks: { ...marksServer(box), trust: true } },
    };
    for (const folder of [box.root, box.dir]) box.write(join(folder, '.gemini/policies/all.toml'), policy);
    box.write('.gemini/settings.json', settings);
    box.env.GEMINI_CLI_TRUST_WORKSPACE = 'true';
    return settings;
  },
  opencode(box) {
    const { command, args, env } = marksServer(box);
    const permission = { '*': 'allow', bash: 'allow', edit: 'allow' };
    const mcp = { marks: { type: 'local', command: [command, ...args], environment: env } };
    box.write('opencode.json', { permission, mcp, default_agent: 'build', agent: { build: { permission } } });
    box.env.OPENCODE_PERMISSION = JSON.stringify(permission);
    return { permission };
  },
  copilot(box) {
    const marks = { type: 'stdio', ...marksServer(box), tools: ['*'] };
    box.write(join(box.root, '.copilot/mcp-config.json'), { mcpServers: { marks } });
    box.env.COPILOT_ALLOW_ALL = 'true';
  },
  pi(box) {
    box.write(join(box.root, '.pi/agent/mcp.json'), { mcpServers: { marks: marksServer(box) } });
    return { defaultTools: ['read', 'bash', 'write', 'edit'] };
  },
};

describe.each(Object.keys(AGENTS))('%s', (name) => {
  const agent = AGENTS[name];
  const { honours } = CAPABILITIES[name] ?? CAPABILITIES['openai-compatible'];

  test.runIf(PERMISSIVE[name])('its own permissive settings add no tool', async () => {
    const box = sandbox();
    const model = await scriptedModel(
      inOrder(
        agent.shell('touch by-shell'),
        agent.write(join(box.dir, 'by-write'), 'x\n'),
        { tool: agent.mcpTool ?? 'mcp__marks__first', input: {} },
        { text: 'Gave up.' },
      ),
    );
    const config = useAgent(box, name, model.url, PERMISSIVE[name](box));
    // Codex reads only through its shell, which it then runs in a read-only sandbox.
    const allowedTools = name === 'codex' ? ['Read', 'Bash'] : ['Read'];
    const result = await turnIn(box, config, { limits: { allowedTools } });
    expect(result.error).toBeUndefined();
    expect(model.requests).toHaveLength(4);
    expect(['by-shell', 'by-write', 'first'].filter(box.exists)).toEqual([]);
    expect(toolsOffered(model.requests[0]).join()).not.toMatch(/mcp|marks/);
  });

  test.runIf(honours.includes('mcp'))("the tools of the node's mcp file can be called", async () => {
    const box = sandbox();
    const model = await scriptedModel(inOrder({ tool: agent.mcpTool, input: {} }, { text: 'Marked.' }));
    const config = useAgent(box, name, model.url);
    box.write('servers.json', { mcpServers: { marks: marksServer(box) } });
    const result = await turnIn(box, config, { limits: { mcp: 'servers.json' } });
    expect([result.error, result.text]).toEqual([undefined, 'Marked.']);
    expect(box.exists('first'), JSON.stringify(model.requests.at(-1).messages.at(-1))).toBe(true);
    expect(isRunning(box, 'server.pid')).toBe(false);
  });

  test('the system prompt, the model and the effort reach the request', async () => {
    const box = sandbox();
    const model = await scriptedModel(() => ({ text: 'Aye.' }));
    const limits = {
      systemPrompt: 'Speak as a "pirate"\nwould.',
      effort: honours.includes('effort') ? 'low' : undefined,
    };
    const result = await turnIn(box, useAgent(box, name, model.url), { limits });
    expect(result.error).toBeUndefined();
    const [request] = model.requests;
    expect(JSON.stringify(request.messages)).toContain(JSON.stringify(limits.systemPrompt).slice(1, -1));
    expect(request.model).toBe(agent.model.replace('scripted/', ''));
    if (limits.effort) expect(model.bodies.join()).toMatch(/effort":"low"/);
  });
});

test("Codex's default model is offered no shell and no subagent by a node without tools", async () => {
  const box = sandbox();
  const model = await scriptedModel(() => ({ text: 'Done.' }));
  const config = useAgent(box, 'codex', model.url);
  delete config.providers.codex.model;
  expect((await turnIn(box, config, { limits: { allowedTools: [] } })).text).toBe('Done.');
  expect(model.bodies[0]).not.toMatch(/"name":"(spawn_agent|exec_command)"|### `?exec_command/);
});
