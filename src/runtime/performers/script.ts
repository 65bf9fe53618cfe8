import { copyFileSync, existsSync, realpathSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ProcessRequest } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { messageOf } from '../../errors/refusal.ts';
import type { Command } from '../../process/launch.ts';
import { isInside, readText } from '../../workspace/files.ts';
import { installedPackages } from '../../workspace/installed.ts';
import type { RunContext } from '../context.ts';
import { ARGUMENT_LIMIT, findProgram } from './execute.ts';
import { readResource } from './resources.ts';

/** An inline script is a module, so that it may import and await. This lets it require too. */
const REQUIRE = "globalThis.require ??= process.getBuiltinModule('node:module').createRequire(process.cwd() + '/');";

const TYPESCRIPT_IMPORT = /\b(?:from|import)\s*\(?\s*['"](\.\.?\/[^'"\n]+\.m?ts)['"]/g;

async function withoutTypes(source: string, name: string): Promise<string> {
  const { transform } = await import('sucrase');
  try {
    return transform(source.replace(/^#!.*/, ''), { transforms: ['typescript'], disableESTransforms: true }).code;
  } catch (error) {
    throw new Failure(`${name} does not parse: ${messageOf(error)}`, 'fatal');
  }
}

function moduleUrl(code: string): string {
  return `data:text/javascript,${encodeURIComponent(code)}`;
}

function savedAs(run: RunContext, code: string, extension: string): string {
  const stored = run.values.path({ text: code });
  if (!existsSync(stored + extension)) copyFileSync(stored, stored + extension);
  return stored + extension;
}

/** Source too long for an argument runs from a file, and then finds no packages in the project. */
function inline(run: RunContext, flags: string[], code: string, extension: string): string[] {
  return Buffer.byteLength(code) <= ARGUMENT_LIMIT ? [...flags, code] : [savedAs(run, code, extension)];
}

/** A script and the TypeScript files that it imports, each by its URL, with where its JavaScript is kept. */
async function transpiled(run: RunContext, entry: string, source: string): Promise<[string, string][]> {
  const sources = new Map([[realpathSync(entry), source]]);
  const modules: [string, string][] = [];
  for (const [file, text] of sources) {
    const code = await withoutTypes(text, file);
    modules.push([pathToFileURL(file).href, savedAs(run, code, '.mjs')]);
    for (const [, path = ''] of code.matchAll(TYPESCRIPT_IMPORT)) {
      const imported = resolve(dirname(file), path);
      if (existsSync(imported)) sources.set(realpathSync(imported), readText(imported));
    }
  }
  return modules;
}

async function nodeArguments(run: RunContext, source: string, file?: string): Promise<string[]> {
  if (file && /\.[cm]?js$/.test(file)) return [file];
  if (!file) {
    const code = await withoutTypes(source, 'The script');
    return ['--import', moduleUrl(REQUIRE), ...inline(run, ['--input-type=module', '-e'], code, '.mjs')];
  }
  // Each file runs under its own name, so that its imports resolve, but Node is handed the JavaScript.
  const hook = `import { readFileSync } from 'node:fs';
    const files = new Map(${JSON.stringify(await transpiled(run, file, source))});
    export const load = (url, context, next) =>
      files.has(url) ? { format: 'module', source: readFileSync(files.get(url)), shortCircuit: true } : next(url, context);`;
  const register = `import { register } from 'node:module'; register(${JSON.stringify(moduleUrl(hook))}); ${REQUIRE}`;
  return ['--no-deprecation', '--import', moduleUrl(register), file];
}

/** What a named script may import from: its package, or else its own folder. */
function folderOf({ place }: RunContext, file: string): string {
  return installedPackages(place.home).find(({ folder }) => isInside(folder, file))?.folder ?? dirname(file);
}

export async function prepareScript(
  run: RunContext,
  request: ProcessRequest,
): Promise<{ source: string; command: Command; folder?: string }> {
  const { script, from, deps = [] } = request;
  const runtime = request.runtime === 'bash' ? 'node' : request.runtime;
  const { file, text: source } =
    script === undefined
      ? { file: undefined, text: request.source }
      : readResource(run, 'scripts', script, from, runtime);
  const args = {
    node: () => nodeArguments(run, source, file),
    bun: () => ['--no-env-file', ...(file ? ['run', file] : inline(run, ['-e'], source, '.ts'))],
    uv: () => [
      'run',
      ...deps.map((dep) => `--with=${dep}`),
      ...(file ? [file] : inline(run, ['python', '-c'], source, '.py')),
    ],
  };
  const program = runtime === 'node' ? process.execPath : findProgram(run, runtime);
  return { source, command: { program, args: await args[runtime]() }, folder: file && folderOf(run, file) };
}
