// Takes turns in a sandbox without the engine.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';
import { takeTurn } from '../../src/agents/turn.ts';

export function contextOf(box, config = {}, rest = {}) {
  const floor = { deniedTools: [], ...rest.floor };
  return {
    config: { outputDir: 'out', providers: {}, models: {}, floor: { deniedTools: [] }, warnings: [], ...config },
    flags: {},
    env: box.env,
    project: box.dir,
    ...rest,
    floor,
  };
}

export const defaultsOf = (box, rest = {}) => ({ file: join(box.dir, 'main.yaml'), lenientLimits: false, ...rest });

/** Gives the result, with what was streamed as `said`, `tools`, `results`, `denied` and `notices`. */
export async function turnIn(box, config, { limits = {}, floor, defaults, ...rest } = {}) {
  const seen = { said: '', tools: [], results: [], denied: [], notices: [] };
  const result = await takeTurn({
    prompt: 'Do the task.',
    limits,
    defaults: defaultsOf(box, defaults),
    context: contextOf(box, config, { floor }),
    cwd: box.dir,
    env: box.env,
    artifactsDir: join(box.root, 'artifacts'),
    stateDir: join(box.root, 'state'),
    scratchDir: join(box.root, "the run's files"),
    groupsFile: join(box.root, 'groups'),
    signal: new AbortController().signal,
    onText(text) {
      seen.said += text;
    },
    onTool: (name, input) => seen.tools.push({ name, input }),
    onToolResult: (_id, output, isError) => seen.results.push({ output, isError }),
    onToolDenied: (name, input) => seen.denied.push({ name, input }),
    onNotice: (message) => seen.notices.push(message),
    ...rest,
  });
  return { ...result, ...seen };
}

/** Whether the process whose id is in the sandbox's `file` still runs. */
export function isRunning(box, file) {
  const pid = Number(box.read(file));
  if (!(pid > 1)) throw new Error(`${file} holds no process id`);
  try {
    return !execFileSync('ps', ['-o', 'stat=', '-p', String(pid)], { encoding: 'utf8' }).startsWith('Z');
  } catch {
    return false;
  }
}

/** An entry of an mcp file for ./mcp-server.mjs, which leaves its marks in the project. */
export const marksServer = (box) => ({
  command: process.execPath,
  args: [join(import.meta.dirname, 'mcp-server.mjs')],
  env: { MARKS: box.dir },
});
