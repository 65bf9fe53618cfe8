import { readFileSync } from 'node:fs';
import type { StartOptions } from '../app/api.ts';
import { codeOf, messageOf, Refusal } from '../errors/refusal.ts';
import type { Json } from '../record/record.ts';
import type { FlagValues } from './command.ts';
import { CARRY_FLAGS, DIALECT_FLAG } from './flags.ts';

export const START_FLAGS = {
  input: { value: 'NAME=VALUE', repeatable: true, help: 'Give an input' },
  'input-file': { value: 'NAME=PATH', repeatable: true, help: "Give a file's text as an input" },
  arguments: { value: 'TEXT', help: 'The free text, in place of the words after the workflow' },
  provider: { value: 'NAME', help: 'Use this provider for every agent' },
  model: { value: 'NAME', help: 'Use this model or tier for every agent' },
  answers: { value: 'FILE', help: 'Replace every agent with scripted replies, from YAML or JSON' },
  worktree: { negatable: true, help: 'Run in a new git worktree, or in place' },
  dialect: DIALECT_FLAG,
  detach: { help: 'Run in the background, and return once the run exists' },
  ...CARRY_FLAGS,
} as const;

export type StartFlags = FlagValues<typeof START_FLAGS>;

function pair(flag: 'input' | 'input-file', text: string): [string, string] {
  const at = text.indexOf('=');
  if (at < 1) throw new Refusal('usage', `--${flag} takes ${START_FLAGS[flag].value}, not "${text}".`);
  return [text.slice(0, at), text.slice(at + 1)];
}

export function readText(flag: string, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
  } catch (error) {
    const causes: Record<string, string> = {
      ENOENT: 'there is no such file',
      EISDIR: 'it is a folder',
      ERR_ENCODING_INVALID_ENCODED_DATA: 'it is not UTF-8 text; save it as UTF-8',
    };
    throw new Refusal('usage', `${flag} cannot read ${file}: ${causes[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  }
}

async function readAnswers(file: string): Promise<Record<string, Json>> {
  return (await import('./answers-file.ts')).parseAnswers(file, readText('--answers', file));
}

export async function startOptions(words: string[], flags: StartFlags): Promise<StartOptions> {
  if (words.length > 0 && flags.arguments !== undefined)
    throw new Refusal('usage', `Give the free text once: as --arguments, or as the words "${words.join(' ')}".`);
  const inputs = [
    ...(flags.input ?? []).map((text) => pair('input', text)),
    ...(flags['input-file'] ?? []).map((text): [string, string] => {
      const [name, file] = pair('input-file', text);
      return [name, readText('--input-file', file)];
    }),
  ];
  return {
    inputs: Object.fromEntries(inputs),
    arguments: flags.arguments ?? words.join(' '),
    provider: flags.provider,
    model: flags.model,
    answers: flags.answers === undefined ? undefined : await readAnswers(flags.answers),
    worktree: flags.worktree,
    dialect: flags.dialect,
  };
}
