// The package's main file requires its parts in a way that cannot be bundled.
import { findNodeAtLocation, getNodeValue, type Node, type ParseError, parseTree } from 'jsonc-parser/lib/esm/main.js';
import * as z from 'zod';
import { Refusal } from '../errors/refusal.ts';
import { causeOf } from '../expression/json-fault.ts';
import { parseDuration } from '../workflow/duration.ts';
import { HOST_FORMS, parseHost } from '../workflow/hosts.ts';
import type { Diagnostic } from '../workflow/source.ts';
import { didYouMean, nearest } from '../workflow/suggest.ts';
import { notify } from './config-notify.ts';
import { readText } from './files.ts';
import { splitTools } from './floor.ts';
import { PUBLIC_URL_FORM, publicOrigin } from './public-url.ts';
import type { Config } from './types.ts';

export type ConfigFile = Partial<Omit<Config, 'warnings'>> & { retention?: number } & {
  floor?: Pick<Config, 'maxCostUsdPerDay'>;
};

const text = z.string().trim().min(1, 'expected some text');
const provider = z.object({
  type: text.optional(),
  command: text.optional(),
  args: z.array(z.string()).optional(),
  baseUrl: z.url({ protocol: /^https?$/, error: 'expected a URL that starts with http:// or https://' }).optional(),
  model: text.optional(),
  maxConcurrent: z.int().min(1, 'expected 1 or more').optional(),
  apiKeyEnv: z
    .string()
    .regex(/^[A-Za-z_]\w*$/, 'expected the name of an environment variable, with no $, and not the key itself')
    .optional(),
});
const floor = z.object({
  provider: text.optional(),
  deniedTools: z
    .array(z.string())
    .default([])
    .transform((tools) => tools.flatMap(splitTools)),
  maxCostUsdPerDay: z.number().min(0, 'expected an amount in dollars, of 0 or more').optional(),
  via: z.literal('person').optional(),
  sandbox: z.enum(['agents', 'all']).optional(),
  network: z.array(text.refine(parseHost, `expected ${HOST_FORMS}`)).optional(),
});
const projectConfig = z.object({
  outputDir: text.optional(),
  defaultProvider: text.optional(),
  models: z.record(z.string(), z.record(z.string(), text)).optional(),
  worktree: z.object({ copy: z.array(text).optional(), setup: text.optional() }).optional(),
});
const AGE = 'expected an age such as "30d"';
// A bare number is refused, because reading days as milliseconds would delete everything.
const age = z
  .string(AGE)
  .refine((given) => /\D/.test(given.trim()) && parseDuration(given), AGE)
  .transform(parseDuration);
const homeConfig = projectConfig.extend({
  retention: age.optional(),
  providers: z.record(z.string(), provider).optional(),
  floor: floor.optional(),
  secrets: z
    .record(z.string(), z.object({ command: text }, 'expected {"command": "…"}, and not the secret itself'))
    .optional(),
  notify: notify.optional(),
  publicUrl: text.refine(publicOrigin, `expected ${PUBLIC_URL_FORM}`).transform(publicOrigin).optional(),
});

interface Problem {
  offset: number;
  message: string;
}

/** Comments and trailing commas are allowed. No message quotes a value, which may be a credential. */
export function readConfigFile(file: string, owner: 'home' | 'project'): ConfigFile {
  try {
    return parseConfig(file, readText(file), owner);
  } catch (error) {
    if (error instanceof RangeError) throw new Refusal('usage', `${file}: The file is nested too deeply to be read.`);
    // Diagnostics would present an unreadable file as an invalid workflow.
    throw error instanceof Refusal ? new Refusal('usage', error.message) : error;
  }
}

function parseConfig(file: string, source: string, owner: 'home' | 'project'): ConfigFile {
  const locate = ({ offset, message }: Problem): Diagnostic => {
    const lines = source.slice(0, offset).split('\n');
    const column = (lines.at(-1) ?? '').length + 1;
    return { severity: 'warning', code: 'config', message, file, line: lines.length, column };
  };
  const refuse = (problems: Problem[]): Refusal =>
    new Refusal(
      'usage',
      problems
        .map(locate)
        .map(({ line, column, message }) => `${file}:${line}:${column}: ${message}`)
        .join('\n'),
    );

  const syntax: ParseError[] = [];
  const root = parseTree(source, syntax, { allowTrailingComma: true, allowEmptyContent: true });
  const [fault] = syntax;
  if (fault) throw refuse([{ offset: fault.offset, message: `This is not valid JSON: ${causeOf(source, fault)}.` }]);
  if (!root) return {};

  const { errors, warnings } = checkKeys(root, owner);
  const parsed = (owner === 'home' ? homeConfig : projectConfig).safeParse(getNodeValue(root));
  for (const { path, message } of parsed.error?.issues ?? []) {
    const { offset } =
      findNodeAtLocation(
        root,
        path.filter((key) => typeof key !== 'symbol'),
      ) ?? root;
    errors.push({
      offset,
      message: `${path.join('.') || 'The whole file'}: ${message.replace('Invalid input: ', '')}.`,
    });
  }
  if (!parsed.success || errors.length > 0) throw refuse(errors);
  return { ...parsed.data, diagnostics: warnings.map(locate) };
}

function checkKeys(root: Node, owner: 'home' | 'project'): { errors: Problem[]; warnings: Problem[] } {
  const errors = duplicateKeys(root);
  const warnings: Problem[] = [];
  const unknown = (key: Key, within: string, shape: object): Problem => ({
    offset: key.offset,
    message: `Unknown key "${within}${key.name}".${didYouMean(key.name, Object.keys(shape))}`,
  });
  const outside = (node: Node | undefined, shape: object): Key[] =>
    keysOf(node).filter(({ name }) => !Object.hasOwn(shape, name) && name !== '$schema');

  if (owner === 'project') {
    for (const key of outside(root, projectConfig.shape)) {
      const message = `"${key.name}" is ignored: a project may set only outputDir, defaultProvider, models and worktree. Put it in the home's config.json.`;
      const homeOnly = Object.hasOwn(homeConfig.shape, key.name);
      warnings.push(homeOnly ? { offset: key.offset, message } : unknown(key, '', projectConfig.shape));
    }
    return { errors, warnings };
  }
  // A misspelt or misplaced floor is an error, because ignoring it would lift a limit.
  for (const key of outside(root, homeConfig.shape)) {
    if (['deniedTools', 'maxCostUsdPerDay', 'sandbox', 'network'].includes(key.name))
      errors.push({ offset: key.offset, message: `"${key.name}" belongs inside "floor".` });
    else (nearest(key.name, ['floor']) ? errors : warnings).push(unknown(key, '', homeConfig.shape));
  }
  for (const key of outside(findNodeAtLocation(root, ['floor']), floor.shape)) {
    errors.push(unknown(key, 'floor.', floor.shape));
  }
  for (const { name, value } of keysOf(findNodeAtLocation(root, ['providers']))) {
    for (const key of outside(value, provider.shape)) {
      const { offset, message } = unknown(key, `providers.${name}.`, provider.shape);
      const advice = /key|token/i.test(key.name)
        ? ' Put a credential in a variable, and name that in "apiKeyEnv".'
        : '';
      warnings.push({ offset, message: message + advice });
    }
  }
  return { errors, warnings };
}

interface Key {
  name: string;
  offset: number;
  value: Node | undefined;
}

function keysOf(node: Node | undefined): Key[] {
  if (node?.type !== 'object') return [];
  return (node.children ?? []).map(({ offset, children = [] }) => ({
    name: children[0]?.value,
    offset,
    value: children[1],
  }));
}

function duplicateKeys(node: Node | undefined): Problem[] {
  const seen = new Set<string>();
  return keysOf(node).flatMap(({ name, offset, value }) => {
    const again = seen.has(name) ? [{ offset, message: `The key "${name}" is given twice. Keep one.` }] : [];
    seen.add(name);
    return [...again, ...duplicateKeys(value)];
  });
}
