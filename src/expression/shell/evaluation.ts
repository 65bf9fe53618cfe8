// The arguments that bash's builtins evaluate a second time, however they are quoted.
import type { Command, CommandArgument } from 'unbash';

/** A `name` is a variable's name, whose subscript bash would evaluate: `a[$(command)]`. */
export type Evaluation = 'arithmetic' | 'name';

const DECLARES = new Set(['declare', 'typeset', 'local']);
const READ_OPTION_WITH_VALUE = /^-[a-zA-Z]*[dinNptu]$/;

export function textOf(argument: CommandArgument): string {
  return argument.type === 'Word' ? argument.value : argument.text;
}

/** The builtin that a command names, seen through `builtin` and `command`. */
function builtinOf(command: Command): { name: string; args: readonly CommandArgument[] } {
  const words = command.name ? [command.name, ...command.args] : [];
  const index = words.findIndex((word) => !/^(?:builtin|command|--|-p)$/.test(textOf(word)));
  const word = words[index];
  return { name: word ? textOf(word) : '', args: words.slice(index + 1) };
}

function hasOption(args: readonly CommandArgument[], letters: RegExp): boolean {
  return args.some((argument) => argument.text[0] === '-' && letters.test(argument.text));
}

/** The variables that a `declare` or the like gives an attribute, such as `/i/` for integers. */
export function declaredWith(command: Command, attribute: RegExp): string[] {
  const { name, args } = builtinOf(command);
  if (!DECLARES.has(name) || !hasOption(args, attribute)) return [];
  return args.flatMap((argument) => /^\w+/.exec(textOf(argument)) ?? []);
}

export function evaluatedArguments(command: Command): Map<CommandArgument, Evaluation> {
  const { name, args } = builtinOf(command);
  const all = (chosen: readonly CommandArgument[], evaluation: Evaluation): Map<CommandArgument, Evaluation> =>
    new Map(chosen.map((argument) => [argument, evaluation]));
  const before = (index: number): string => args[index - 1]?.text ?? '';
  const after = (option: string): CommandArgument[] => args.filter((_, index) => before(index) === option);

  if (DECLARES.has(name)) {
    // The value of a `declare -n` is a variable's name, and bash parses text that is given to an array again as `(…)`.
    const reparsed = hasOption(args, /[naA]/);
    const names = args.filter((argument) =>
      argument.type === 'Word'
        ? reparsed || !/^\w+\+?=/.test(argument.value)
        : reparsed && argument.value.type === 'Word',
    );
    return all(hasOption(args, /i/) ? args : names, hasOption(args, /i/) ? 'arithmetic' : 'name');
  }
  switch (name) {
    case 'let':
      return all(args, 'arithmetic');
    case 'unset':
      return all(args, 'name');
    case 'read':
      return all(
        args.filter((_, index) => !READ_OPTION_WITH_VALUE.test(before(index))),
        'name',
      );
    case 'printf':
      return all(before(1) === '-v' ? args.slice(1, 2) : [], 'name');
    case 'test':
    case '[':
      return all(after('-v'), 'name');
    default:
      return new Map();
  }
}
