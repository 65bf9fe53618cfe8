import { stat } from 'node:fs/promises';
import { relative, resolve } from 'node:path';
import { runInNewContext } from 'node:vm';
import { glob } from 'tinyglobby';
import { startOf } from '../../errors/shorten.ts';
import type { Turn } from '../driver/types.ts';
import { isInside, realTarget } from '../permissions/paths.ts';
import { refuseCall } from '../permissions/refuse-call.ts';
import { readText, writeText } from './disk.ts';

const MAX_RESULTS = 500;
const SEARCH_TIMEOUT_MS = 2000;

function isReachable(turn: Turn, real: string): boolean {
  if (turn.sandbox) return turn.sandbox.mayRead(real);
  return [turn.cwd, turn.artifactsDir].some((folder) => isInside(realTarget(folder), real));
}

/** The real place of a path that the model gave, which has to be in the working or the artifacts folder, or in the sandbox. */
function confine(turn: Turn, path: string): string {
  const real = realTarget(resolve(turn.cwd, path));
  if (isReachable(turn, real)) return real;
  throw new Error(`${path} is outside the ${turn.sandbox ? 'sandbox' : 'working and artifacts folders'}.`);
}

function listed(lines: string[]): string {
  const more = lines.length > MAX_RESULTS ? ['… and more. Narrow the search.'] : [];
  return [...lines.slice(0, MAX_RESULTS), ...more].join('\n') || 'No matches.';
}

function shown(turn: Turn, file: string): string {
  const cwd = realTarget(turn.cwd);
  return isInside(cwd, file) ? relative(cwd, file) : file;
}

async function findFiles(turn: Turn, pattern: string, folder: string): Promise<string[]> {
  const found = await glob(pattern, {
    cwd: folder,
    absolute: true,
    dot: true,
    followSymbolicLinks: false,
    expandDirectories: false,
    ignore: ['.git', 'node_modules'].filter((name) => !pattern.includes(name)).map((name) => `**/${name}/**`),
    signal: turn.signal,
  });
  return found.filter((file) => isReachable(turn, realTarget(file))).sort();
}

export async function read(turn: Turn, input: { file_path: string; offset?: number; limit?: number }): Promise<string> {
  const lines = (await readText(turn, confine(turn, input.file_path))).split('\n');
  const start = Math.max(input.offset ?? 1, 1) - 1;
  const end = start + (input.limit ?? 2000);
  const more = end < lines.length ? `\n… ${lines.length - end} more lines. Continue at offset ${end + 1}.` : '';
  return lines.slice(start, end).join('\n') + more;
}

export async function write(turn: Turn, input: { file_path: string; content: string }): Promise<string> {
  const file = confine(turn, input.file_path);
  const existing = await stat(file).catch(() => undefined);
  if (existing && !existing.isFile()) throw new Error(`${input.file_path} is not a regular file.`);
  await writeText(turn, file, input.content);
  return `Wrote ${input.file_path}.`;
}

export async function edit(
  turn: Turn,
  input: { file_path: string; old_string: string; new_string: string; replace_all?: boolean },
): Promise<string> {
  const file = confine(turn, input.file_path);
  const content = await readText(turn, file);
  // A model writes "\n" whatever the file's own line ending is.
  const spell = (part: string): string => (content.includes('\r\n') ? part.replace(/\r?\n/g, '\r\n') : part);
  const parts = content.split(spell(input.old_string));
  if (parts.length === 1) throw new Error(`old_string is not in ${input.file_path}.`);
  if (parts.length > 2 && !input.replace_all)
    throw new Error(`old_string stands in ${parts.length - 1} places. Give more of it, or set replace_all.`);
  await writeText(turn, file, parts.join(spell(input.new_string)));
  return `Edited ${input.file_path}.`;
}

export async function find(turn: Turn, input: { pattern: string; path?: string }): Promise<string> {
  const files = await findFiles(turn, input.pattern, confine(turn, input.path ?? '.'));
  return listed(files.map((file) => shown(turn, file)));
}

export async function grep(turn: Turn, input: { pattern: string; path?: string; glob?: string }): Promise<string> {
  const expression = new RegExp(input.pattern);
  const start = confine(turn, input.path ?? '.');
  const within = input.glob?.includes('/') ? input.glob : `**/${input.glob ?? '*'}`;
  const files = (await stat(start)).isDirectory() ? await findFiles(turn, within, start) : [start];
  const found: string[] = [];
  const scope = { search: (): void => {} };
  for (const file of files) {
    turn.signal.throwIfAborted();
    if (found.length > MAX_RESULTS) break;
    if (refuseCall(turn.grant, 'Grep', { path: file }, turn.cwd)) continue;
    const content = await readText(turn, file).catch(() => '');
    scope.search = (): void => {
      for (const [index, line] of content.split(/\r?\n/).entries())
        if (expression.test(line)) found.push(`${shown(turn, file)}:${index + 1}:${startOf(line, 500)}`);
    };
    // Under a timeout, because an expression that backtracks would hold up the whole engine.
    if (content) runInNewContext('search()', scope, { timeout: SEARCH_TIMEOUT_MS });
  }
  return listed(found);
}
