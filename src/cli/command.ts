import type { Tramline } from '../app/api.ts';

export interface Flag {
  help: string;
  /** What follows the flag, as the help names it. Without one, the flag is a switch. */
  value?: string;
  repeatable?: true;
  /** A switch that `--no-…` turns off. */
  negatable?: true;
  choices?: readonly string[];
}

export type Flags = Record<string, Flag>;

type Choice<Given extends Flag> = Given extends { choices: readonly (infer One)[] } ? One : string;

type FlagValue<Given extends Flag> = Given extends { repeatable: true }
  ? Choice<Given>[]
  : Given extends { value: string }
    ? Choice<Given>
    : boolean;

export type FlagValues<Given extends Flags> = { [Name in keyof Given]?: FlagValue<Given[Name]> };

type OperandValue<Name> = Name extends `${string}...${string}`
  ? string[]
  : Name extends `[${string}]`
    ? string | undefined
    : string;

type OperandValues<Names extends readonly string[]> = { [Index in keyof Names]: OperandValue<Names[Index]> };

export type ParsedFlags = Record<string, string | string[] | boolean>;

export interface Call {
  json: boolean;
  /** Stay with a run while a time is pending. */
  wait: boolean;
  /** Opens the API, which is closed when the command returns. */
  open(): Promise<Tramline>;
}

export interface Command<Names extends readonly string[], Given extends Flags> {
  /** As the help shows them: `RUN` is required, `[NODE]` optional, and `[TEXT...]` takes the rest. */
  operands: Names;
  /** Every command also has `--json` and `--help`. */
  flags: Given;
  /** Gives the exit code. An expected error is thrown as a `Refusal`. */
  run(operands: OperandValues<Names>, flags: FlagValues<Given>, call: Call): Promise<number>;
}

/** A command as the table holds it, with its types erased. */
export interface AnyCommand {
  operands: readonly string[];
  flags: Flags;
  run(operands: (string | string[] | undefined)[], flags: ParsedFlags, call: Call): Promise<number>;
}

/** Types a command's operands and flags from their declarations, which the parser enforces. */
export function defineCommand<const Names extends readonly string[], const Given extends Flags>(
  command: Command<Names, Given>,
): AnyCommand {
  return command as unknown as AnyCommand;
}
