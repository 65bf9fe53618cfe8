// Registers the server in an agent's settings for a project, changing nothing else in the file.

import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { applyEdits, modify, type ParseError, parse, printParseErrorCode } from 'jsonc-parser';
import * as toml from 'smol-toml';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { isObject } from '../expression/evaluate.ts';
import { which } from '../process/which.ts';
import { readText, realPath, statOf, writeWhole, writing } from '../workspace/files.ts';
import { EXECUTABLE } from '../workspace/installation.ts';
import type { Environment } from '../workspace/types.ts';
import { ADDRESSES, CREDENTIALS, FLOOR } from './variables.ts';

interface Client {
  file: string;
  section: string;
  extra?: object;
  args?: string[];
  /** The settings that make it pass these variables on, if it would otherwise withhold them. */
  passing?(names: string[]): { env?: Record<string, string>; env_vars?: string[] };
}

export const CLIENTS = {
  // Without alwaysLoad, Claude Code hides the tools until the model searches for them.
  claude: { file: '.mcp.json', section: 'mcpServers', extra: { type: 'stdio', alwaysLoad: true } },
  codex: {
    file: '.codex/config.toml',
    section: 'mcp_servers',
    passing: (names) => ({ env_vars: [...new Set([...FLOOR, ...ADDRESSES, ...names])] }),
  },
  // Gemini CLI fills these in as it reads its settings. Without ":-", one that is not set would stay as written.
  gemini: {
    file: '.gemini/settings.json',
    section: 'mcpServers',
    passing: (names) => ({ env: Object.fromEntries(names.map((name) => [name, `\${${name}:-}`])) }),
  },
  // Cursor does not start a server in the project's folder.
  cursor: {
    file: '.cursor/mcp.json',
    section: 'mcpServers',
    extra: { type: 'stdio' },
    args: ['--working-dir', '${workspaceFolder}'],
  },
  vscode: { file: '.vscode/mcp.json', section: 'servers', extra: { type: 'stdio' } },
} satisfies Record<string, Client>;

type Entry = Record<string, unknown>;

/** What says that a server is reached over HTTP. Beside a command, it breaks the entry. */
const REMOTE_KEYS = ['type', 'url', 'httpUrl', 'headers', 'http_headers', 'env_http_headers', 'bearer_token_env_var'];

/** Equal as data, whatever prototypes a parser gave it. */
function same(a: unknown, b: unknown): boolean {
  return isDeepStrictEqual(JSON.parse(JSON.stringify(a ?? null)), JSON.parse(JSON.stringify(b ?? null)));
}

/** The new entry, with what the user has added to the one that is there. */
function merge(known: unknown, entry: Entry): Entry {
  if (!isObject(known)) return entry;
  const isKept = ([key]: [string, unknown]): boolean =>
    !REMOTE_KEYS.includes(key) || ('command' in known && key === 'type');
  const merged = { ...Object.fromEntries(Object.entries(known).filter(isKept)), ...entry };
  if (isObject(known.env) && isObject(entry.env)) {
    const { TRAMLINE_HOME } = entry.env;
    merged.env = { ...entry.env, ...known.env, ...(TRAMLINE_HOME && { TRAMLINE_HOME }) };
  }
  if (Array.isArray(known.env_vars) && Array.isArray(entry.env_vars))
    merged.env_vars = [...new Set([...known.env_vars, ...entry.env_vars])];
  return merged;
}

function readJson(text: string): unknown {
  const errors: ParseError[] = [];
  const data: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (!error) return data;
  throw new Error(`${printParseErrorCode(error.error)} on line ${text.slice(0, error.offset).split('\n').length}`);
}

function inJson(given: string, section: string, entry: Entry, eol: string): string {
  const text = readJson(given) === undefined ? `${given.trim() && given.trimEnd() + eol}{}${eol}` : given;
  const data = readJson(text);
  const servers = isObject(data) && (data[section] === undefined ? {} : data[section]);
  if (!isObject(data) || !isObject(servers)) throw new Error(`it is not an object with an object under "${section}"`);
  const known = servers.tramline;
  const merged = merge(known, entry);
  const indent = /^[ \t]+(?=")/m.exec(text)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: !indent.includes('\t'), tabSize: indent.length, eol };
  // Put last, a key would lay the one before it out afresh, and come between that one and its comment.
  const set = (source: string, path: string[], value: unknown): string =>
    applyEdits(
      source,
      modify(source, [section, 'tramline', ...path], value, { formattingOptions, getInsertionIndex: () => 0 }),
    );
  const edited = isObject(known)
    ? Object.keys({ ...known, ...merged })
        .filter((key) => !same(known[key], merged[key]))
        .reduce((source, key) => set(source, [key], merged[key]), text)
    : set(text, [], merged);
  if (same(readJson(edited), { ...data, [section]: { ...servers, tramline: merged } })) return edited;
  throw new Error(`it has "${section}" or "tramline" twice`);
}

function inToml(text: string, section: string, entry: Entry, eol: string): string {
  const data: Entry = toml.parse(text);
  const servers = isObject(data[section]) ? data[section] : {};
  const merged = merge(servers.tramline, entry);
  if (same(servers.tramline, merged)) return text;
  // The file is edited as text to keep its comments, and then read back to prove that only our table changed.
  const ours = new RegExp(`^\\s*\\[\\s*${section}\\s*\\.\\s*["']?tramline["']?\\s*[\\].]`);
  const added = `${toml.stringify({ [section]: { tramline: merged } }).trim()}\n`.replaceAll('\n', eol);
  const tables = text.split(/^(?=[ \t]*\[)/m);
  const first = tables.findIndex((table) => ours.test(table));
  const replace = (table: string, index: number): string =>
    ours.test(table) ? (index === first ? added : '') + remarksIn(table) : table;
  const edited = first >= 0 ? tables.map(replace).join('') : (text.trim() && text.trimEnd() + eol + eol) + added;
  const wanted = { ...data, [section]: { ...servers, tramline: merged } };
  if (readsAs(edited, wanted)) return edited;
  throw new Error(`its ${section} are not written as [${section}.NAME] tables`);
}

/** A table's comment lines and blank lines. */
function remarksIn(table: string): string {
  return table
    .split(/(?<=\n)/)
    .filter((line) => /^\s*(#|$)/.test(line))
    .join('');
}

function readsAs(text: string, wanted: Entry): boolean {
  try {
    return same(toml.parse(text), wanted);
  } catch {
    return false;
  }
}

export function connect(
  agent: keyof typeof CLIENTS,
  { project, home }: { project: string; home: string },
  env: Environment,
  /** Variables to pass on, beyond the usual ones. */
  variables: string[] = [],
): { file: string; changed: boolean } {
  const { section, extra, args = [], passing, ...client }: Client = CLIENTS[agent];
  // The plain name suits a file that is shared, but only if it finds this installation.
  const onPath = which('tramline', env);
  const isInstalled = onPath !== undefined && realPath(onPath) === realPath(EXECUTABLE);
  const launch = isInstalled
    ? { command: 'tramline', args: ['mcp', ...args] }
    : { command: process.execPath, args: [EXECUTABLE, 'mcp', ...args] };
  const passed = passing?.([...CREDENTIALS, ...variables]);
  const ownHome = env.TRAMLINE_HOME && { env: { ...passed?.env, TRAMLINE_HOME: home } };
  const entry = { ...extra, ...launch, ...passed, ...ownHome };

  const file = join(project, client.file);
  const text = statOf(file) ? readText(file) : '';
  let edited: string;
  try {
    edited = (file.endsWith('.toml') ? inToml : inJson)(text, section, entry, text.includes('\r\n') ? '\r\n' : '\n');
  } catch (error) {
    const byHand = `Mend it, or add this under ${section}.tramline: ${JSON.stringify(entry)}`;
    throw new Refusal(
      'invalid',
      `${file} was left as it is, because it cannot be edited safely: ${messageOf(error).split('\n')[0]}. ${byHand}`,
    );
  }
  if (edited === text) return { file, changed: false };
  const mark = statOf(file) && readFileSync(file, 'utf8').startsWith('\uFEFF') ? '\uFEFF' : '';
  writing(file, 'Check its permissions.', () => writeWhole(file, mark + edited));
  return { file, changed: true };
}
