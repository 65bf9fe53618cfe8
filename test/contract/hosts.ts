// How each pinned agent is started as the agent in a user's chat, with the server that `connect` registered.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { AGENTS } from './agents.ts';
import { scriptedModel } from './model.ts';

/** A process for each message. `args` gives its arguments, which continue the conversation after the first. */
function headless(args) {
  return (start) => {
    let goesOn = false;
    return async (text) => {
      const chat = start(args(text, goesOn), 'ignore');
      goesOn = true;
      const [said, remarks] = await Promise.all([chat.stdout.toArray(), chat.stderr.toArray(), once(chat, 'close')]);
      return Buffer.concat(said).toString().trim() || `It said nothing.\n${Buffer.concat(remarks)}`;
    };
  };
}

/**
 * Gemini CLI asks its user before a command that has a path from a tool's result, and refuses one when nobody can be
 * asked. So it is run as an editor runs it, with a user who allows each call.
 */
function inEditor(start, cwd) {
  const chat = start(['--acp'], 'pipe');
  chat.stderr.resume();
  const send = (message) => chat.stdin.write(`${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`);
  const awaited = [];
  const ask = (method, params) => new Promise((resolve) => send({ id: awaited.push(resolve) - 1, method, params }));
  let said = '';
  createInterface({ input: chat.stdout }).on('line', (line) => {
    const { id, method, params, result, error } = JSON.parse(line);
    if (!method) awaited[id](result ?? error);
    else if (params.update?.sessionUpdate === 'agent_message_chunk') said += params.update.content.text;
    else if (method === 'session/request_permission') {
      const { optionId } = params.options.find(({ kind }) => kind === 'allow_once');
      send({ id, result: { outcome: { outcome: 'selected', optionId } } });
    }
  });
  const session = ask('initialize', { protocolVersion: 1 }).then(() => ask('session/new', { cwd, mcpServers: [] }));
  return async (text) => {
    said = '';
    const { sessionId } = await session;
    const ending = await ask('session/prompt', { sessionId, prompt: [{ type: 'text', text }] });
    return said.trim() || `It said nothing: ${JSON.stringify(ending)}`;
  };
}

/** `said` takes what a tool returned out of the wrapping in which the host gives it to its model. */
export const HOSTS = {
  claude: {
    tool: (name) => `mcp__tramline__${name}`,
    setUp(box, url) {
      box.write('../.claude/settings.json', { enableAllProjectMcpServers: true });
      return AGENTS.claude.setUp(box, url);
    },
    chat: headless((text, goesOn) => [
      '--print',
      text,
      ...(goesOn ? ['--continue'] : []),
      '--allowedTools',
      'Bash,mcp__tramline',
    ]),
    said: (content) => content.replace(/<system-reminder>.*?<\/system-reminder>/gs, '').trim(),
  },
  codex: {
    tool: (name) => `mcp__tramline/${name}`,
    setUp: (box, url) => AGENTS.codex.setUp(box, url, `[projects.${JSON.stringify(box.dir)}]\ntrust_level = "trusted"`),
    // Its sandbox would refuse the commit, which a person at the chat would be asked to allow.
    chat: headless((text, goesOn) => [
      ...['exec', ...(goesOn ? ['resume', '--last'] : []), text],
      ...['--skip-git-repo-check', '--dangerously-bypass-approvals-and-sandbox'],
    ]),
    said: (content) => content.replace(/^.*?Output:\n/s, ''),
  },
  gemini: {
    tool: (name) => `mcp_tramline_${name}`,
    setUp(box, url) {
      box.write('../.gemini/trustedFolders.json', { [box.dir]: 'TRUST_FOLDER' });
      return AGENTS.gemini.setUp(box, url);
    },
    chat: inEditor,
    said: (content) =>
      (content.startsWith('{') ? JSON.parse(content).output : content).replace(/<\/?untrusted_context>/g, '').trim(),
  },
};

/**
 * A chat whose model is the generator `script`: each yield is one reply, and gives what the model is told next.
 * `say` sends the user's next message, and gives the agent's last words.
 */
export async function chatWith(name, box, script, moreEnv = {}) {
  const host = HOSTS[name];
  const call = (tool, input) => ({ tool: host.tool(tool), input });
  const replies = script({ call, shell: AGENTS[name].shell });
  const model = await scriptedModel(({ messages }) => {
    const last = messages.findLast(({ role }) => role === 'tool' || role === 'user');
    try {
      return replies.next(host.said(last.content)).value ?? { text: 'The script is over.' };
    } catch (error) {
      return { text: `The script is lost: ${error.message}\nIt was told: ${JSON.stringify(last.content)}` };
    }
  });
  const { provider, env } = host.setUp(box, model.url);
  function start(args, stdin) {
    const chat = spawn(provider.command, [...args, '--model', AGENTS[name].model], {
      cwd: box.dir,
      env: { ...box.env, ...env, ...moreEnv, TMPDIR: box.root },
      stdio: [stdin, 'pipe', 'pipe'],
      detached: true,
    });
    onTestFinished(() => chat.exitCode === null && chat.signalCode === null && process.kill(-chat.pid, 'SIGKILL'));
    return chat;
  }
  return { say: host.chat(start, box.dir), model };
}
