import { parseArgs } from 'node:util';
import { Refusal } from '../errors/refusal.ts';
import type { AnyCommand, Flag, ParsedFlags } from './command.ts';
import { COMMON_FLAGS, usageOf } from './usage.ts';

interface Parsed {
  operands: (string | string[] | undefined)[];
  flags: ParsedFlags;
}

/** Known before parsing, because a refusal of the arguments is printed as JSON too. */
export function wantsJson(argv: string[]): boolean {
  const end = argv.indexOf('--');
  return argv.slice(0, end < 0 ? undefined : end).includes('--json');
}

export async function parseArguments(name: string, command: AnyCommand, args: string[]): Promise<Parsed | 'help'> {
  const known = new Map(Object.entries({ ...command.flags, ...COMMON_FLAGS }));
  const options = Object.fromEntries(
    [...known].map(([flag, { value }]) => [flag, { type: value ? 'string' : 'boolean' } as const]),
  );
  // The strict mode would refuse a value that starts with a dash, and its messages name no remedy.
  const { tokens, positionals } = parseArgs({ args, options, strict: false, tokens: true });
  const given = tokens.filter((token) => token.kind === 'option');
  if (given.some(({ rawName }) => rawName === '--help' || rawName === '-h')) return 'help';

  const flags: ParsedFlags = {};
  for (const token of given) {
    const negated = token.name.startsWith('no-') && known.get(token.name.slice(3))?.negatable;
    const key = negated ? token.name.slice(3) : token.name;
    const flag = known.get(key);
    if (!flag) throw (await import('./help.ts')).unknownFlag(name, token.rawName, known);
    // In `--model --json`, the value was left out.
    const swallowed = !token.inlineValue && token.value?.startsWith('--') && known.has(token.value.slice(2));
    const value = checkedValue(token.rawName, flag, swallowed ? undefined : token.value);
    if (value === undefined) flags[key] = !negated;
    else if (flag.repeatable) flags[key] = [...((flags[key] as string[] | undefined) ?? []), value];
    else if (key in flags) throw new Refusal('usage', `${token.rawName} is given twice, and takes one value.`);
    else flags[key] = value;
  }
  return { operands: operandsOf(name, command, positionals), flags };
}

function checkedValue(written: string, flag: Flag, value: string | undefined): string | undefined {
  if (!flag.value) {
    if (value !== undefined) throw new Refusal('usage', `${written} takes no value.`);
    return undefined;
  }
  if (value === undefined) throw new Refusal('usage', `${written} needs a value: ${written} ${flag.value}`);
  if (flag.choices && !flag.choices.includes(value))
    throw new Refusal('usage', `${written} is one of ${flag.choices.join(', ')}, not "${value}".`);
  return value;
}

function operandsOf(name: string, command: AnyCommand, words: string[]): Parsed['operands'] {
  const rest = [...words];
  const usage = `Usage: ${usageOf(name, command)}`;
  const operands = command.operands.map((operand) => {
    if (!operand.startsWith('[') && !rest[0]) throw new Refusal('usage', `${operand} is missing. ${usage}`);
    return operand.includes('...') ? rest.splice(0) : rest.shift();
  });
  if (rest.length > 0) throw new Refusal('usage', `"${rest[0]}" is one argument too many. ${usage}`);
  return operands;
}
