import * as z from 'zod';
import { rounded } from '../../expression/json.ts';
import type { JsonObject } from '../../expression/types.ts';
import type { Turn } from '../driver/types.ts';
import { bash } from './bash.ts';
import { edit, find, grep, read, write } from './files.ts';

export interface Tool {
  name: string;
  description: string;
  schema: object;
  run(turn: Turn, input: JsonObject): Promise<string>;
}

function define<Shape extends z.ZodRawShape>(
  name: string,
  description: string,
  shape: Shape,
  run: (turn: Turn, input: z.infer<z.ZodObject<Shape>>) => Promise<string>,
): Tool {
  const parser = z.object(shape);
  return {
    name,
    description,
    schema: z.toJSONSchema(parser, { target: 'draft-7' }),
    run(turn: Turn, input: JsonObject): Promise<string> {
      // Models often send null for an argument that they mean to leave out.
      const given = Object.entries(rounded(input)).filter(([, value]) => value !== null);
      const parsed = parser.safeParse(Object.fromEntries(given));
      if (!parsed.success) throw new Error(z.prettifyError(parsed.error));
      return run(turn, parsed.data);
    },
  };
}

const file_path = z.string().describe('Absolute, or relative to the working folder');
const path = z.string().describe('Where to search; the working folder by default').optional();
const positive = z.int32().positive().optional();

export const TOOLS: Tool[] = [
  define(
    'Read',
    'Reads a text file: `limit` lines (2000 by default) from line `offset`.',
    { file_path, offset: z.int32().nonnegative().optional(), limit: positive },
    read,
  ),
  define('Write', 'Creates or replaces a file.', { file_path, content: z.string() }, write),
  define(
    'Edit',
    'Replaces `old_string` in a file. It has to stand there exactly once, unless `replace_all` is set.',
    { file_path, old_string: z.string().min(1), new_string: z.string(), replace_all: z.boolean().optional() },
    edit,
  ),
  define('Glob', 'Lists the files that match a pattern such as src/**/*.ts.', { pattern: z.string(), path }, find),
  define(
    'Grep',
    'Lists the lines that match a JavaScript regular expression, in the files that match `glob`.',
    { pattern: z.string(), path, glob: z.string().optional() },
    grep,
  ),
  define(
    'Bash',
    'Runs a command in the working folder, for at most `timeout` milliseconds. Nothing that it starts outlives it.',
    { command: z.string(), timeout: positive },
    bash,
  ),
];
