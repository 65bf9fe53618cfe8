import { Refusal } from '../errors/refusal.ts';
import { nearest } from '../workflow/suggest.ts';
import { version } from '../workspace/installation.ts';
import type { Flag } from './command.ts';
import { print, printJson } from './output.ts';
import { columns } from './show/columns.ts';
import { paint } from './show/text.ts';
import { COMMANDS } from './table.ts';
import { COMMON_FLAGS, usageOf } from './usage.ts';

const EXIT_CODES = 'Exit codes: 0 succeeded, 1 failed or cancelled, 2 bad usage or invalid, 3 paused, 4 not found';

/** The first word of each command, in the order of the help. */
const HEADINGS: Record<string, string[]> = {
  'Write and check a workflow': ['init', 'list', 'validate', 'plan', 'test', 'eval', 'publish', 'schema'],
  'Run it': ['run', 'approve', 'reject', 'answer', 'signal', 'resume', 'cancel'],
  'See what happened': ['status', 'logs', 'explain', 'diff', 'stats'],
  'Review, undo and land its changes': ['changes', 'undo', 'fork', 'apply'],
  'Leave it running': ['enable', 'disable', 'triggers', 'service', 'wake', 'worker'],
  'Reach it from a browser, a phone or a chat': ['serve', 'login', 'token', 'connect', 'mcp'],
  'Review what runs have learned': ['memory'],
  'Set up and tidy': ['doctor', 'package', 'prune', 'workflow'],
};

type Row = [name: string, summary: string];

function listed(group?: string): Row[] {
  return [...COMMANDS].flatMap(([name, [summary]]): Row[] =>
    summary && (group === undefined || name.startsWith(`${group} `)) ? [[name, summary]] : [],
  );
}

function suggestion(word: string, known: string[]): string {
  const near = known.find((name) => word.length > 3 && name.startsWith(word)) ?? nearest(word, known);
  return near ? ` Did you mean ${near}?` : '';
}

function aligned(rows: Row[]): string[] {
  return columns(rows.map(([name, summary]) => ['', paint('cyan', name), summary]));
}

/** Every command under its heading, with keelson's on one line. */
function overview(): string[] {
  const rows = listed().filter(([name]) => !name.startsWith('workflow '));
  rows.push(['workflow ...', "keelson's commands"]);
  const lines = aligned(rows);
  const linesOf = (word: string): string[] => lines.filter((_, at) => rows[at]?.[0].split(' ')[0] === word);
  return Object.entries(HEADINGS).flatMap(([heading, words]) => [
    '',
    paint('bold', heading),
    ...words.flatMap(linesOf),
  ]);
}

function showCommands(group: string | undefined, json: boolean): number {
  const rows = listed(group);
  if (json) return printJson({ commands: rows.map(([name, summary]) => ({ name, summary })) });
  return print([
    `${paint('bold', 'Usage:')} tramline COMMAND [flags]`,
    ...(group ? ['', ...aligned(rows)] : overview()),
    '',
    'Start with `tramline run hello`. `tramline COMMAND --help` shows the flags of a command.',
    EXIT_CODES,
  ]);
}

function spelling(name: string, flag: Flag): string {
  return `--${flag.negatable ? '[no-]' : ''}${name}${flag.value ? ` ${flag.value}` : ''}`;
}

export async function showCommand(name: string, json: boolean): Promise<number> {
  const entry = COMMANDS.get(name);
  if (!entry) throw unknownCommand(name);
  const [summary, load] = entry;
  const { command } = await load();
  const flags = { ...command.flags, ...COMMON_FLAGS };
  if (json) return printJson({ name, summary, operands: command.operands, flags });
  const rows = Object.entries(flags).map(([key, flag]) => {
    const choices = flag.choices ? `: ${flag.choices.join(', ')}` : '';
    return ['', paint('cyan', spelling(key, flag)), `${flag.help}${choices}${flag.repeatable ? ' (repeatable)' : ''}`];
  });
  const below = aligned(listed(name));
  return print([
    `${paint('bold', 'Usage:')} ${usageOf(name, command)} [flags]`,
    '',
    `${summary}.`,
    '',
    ...columns(rows),
    ...(below.length > 0 ? ['', paint('bold', 'See also'), ...below] : []),
  ]);
}

/** Help, the version, or a refusal: whatever arguments that name no command come to. */
export async function withoutCommand(argv: string[], json: boolean): Promise<number> {
  const words = argv.filter((word) => !['--json', '--help', '-h'].includes(word));
  if (words[0] === 'help') words.shift();
  const [first, second] = words;
  if (first === undefined) return showCommands(undefined, json);
  if (['--version', '-V', '-v'].includes(first)) return json ? printJson({ version: version() }) : print([version()]);
  if (first.startsWith('-')) throw new Refusal('usage', `A command must come before ${first}. See tramline --help.`);

  const members = listed(first).map(([name]) => name);
  if (members.length === 0) return showCommand(first, json);
  if (second !== undefined) return showCommand(`${first} ${second}`, json);
  if (['help', '--help', '-h'].some((word) => argv.includes(word))) return showCommands(first, json);
  throw new Refusal('usage', `Say which: ${members.map((name) => `tramline ${name}`).join(', ')}.`);
}

function unknownCommand(name: string): Refusal {
  const known = listed().map(([each]) => each);
  return new Refusal('usage', `There is no command "${name}".${suggestion(name, known)} See tramline --help.`);
}

export function unknownFlag(command: string, written: string, known: Map<string, Flag>): Refusal {
  const spellings = [...known].flatMap(([name, flag]) => [`--${name}`, ...(flag.negatable ? [`--no-${name}`] : [])]);
  const remedy = `See tramline ${command} --help; text that starts with a dash goes after --.`;
  return new Refusal('usage', `${command} has no flag ${written}.${suggestion(written, spellings)} ${remedy}`);
}
