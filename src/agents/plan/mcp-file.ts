import { existsSync, readFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf } from '../../errors/refusal.ts';
import type { Json } from '../../expression/types.ts';
import { isInside, realPath } from '../../workspace/files.ts';
import { workflowsFolderOf } from '../../workspace/layers.ts';
import type { Environment } from '../../workspace/types.ts';
import { fields, list, text } from '../json.ts';
import type { AgentContext } from '../types.ts';

export type McpServer = { name: string } & (
  | { type: 'stdio'; command: string; args: string[]; env: Record<string, string> }
  | { type: 'http' | 'sse'; url: string; headers: Record<string, string> }
);

export type McpFile = { servers: McpServer[] } | { problem: string };

function expand(value: Json | undefined, env: Environment): string {
  return String(value).replace(
    /\$\{(\w+)(?::-([^}]*))?\}|\$([A-Z_][A-Z\d_]*)/g,
    (written, braced?: string, fallback?: string, bare?: string) => env[braced ?? bare ?? ''] ?? fallback ?? written,
  );
}

function serverOf(name: string, value: Json | undefined, env: Environment): McpServer {
  const entry = fields(value);
  const table = (from: Json | undefined): Record<string, string> =>
    Object.fromEntries(Object.entries(fields(from)).map(([key, item]) => [key, expand(item, env)]));
  // Every agent builds its tools' names from the server's, with "__" between them.
  if (!/^[\w-]+$/.test(name) || name.includes('__'))
    throw new Error(`the server name "${name}" may hold only letters, digits, "-" and single "_"`);
  if (text(entry.command)) {
    const args = list(entry.args).map((arg) => expand(arg, env));
    return { name, type: 'stdio', command: expand(entry.command, env), args, env: table(entry.env) };
  }
  if (!text(entry.url)) throw new Error(`the server "${name}" has neither "command" nor "url"`);
  const type = entry.type === 'sse' ? 'sse' : 'http';
  return { name, type, url: expand(entry.url, env), headers: table(entry.headers) };
}

/** Reads `{mcpServers: {…}}`, or the bare map, from the project or from beside the workflow. */
export function readMcpFile(path: string, workflowFile: string, context: AgentContext): McpFile {
  const { project, node } = context;
  const { env } = node ?? context;
  const places = [...new Set([resolve(project, path), resolve(dirname(workflowFile), path)])];
  const file = places.find((place) => existsSync(place));
  if (!file) return { problem: `its mcp file is missing. Create ${places.join(' or ')}` };
  // The user's own files of servers hold tokens, which a server would then bring into the sandbox.
  const homes = [project, dirname(workflowsFolderOf(workflowFile) ?? workflowFile)];
  if (node?.isSandboxed && !homes.some((home) => isInside(realPath(home), realPath(file))))
    return { problem: `it is sandboxed, and its mcp file ${file} is neither in the project nor beside the workflow` };
  try {
    const document = fields(JSON.parse(new TextDecoder().decode(readFileSync(file))));
    const entries = Object.entries(fields(document.mcpServers ?? document));
    return { servers: entries.map(([name, entry]) => serverOf(name, entry, env)) };
  } catch (error) {
    return { problem: `its mcp file ${file} cannot be used: ${messageOf(error)}` };
  }
}
