// An action on a workflow can name the text that the person read, and is refused if the files have changed since.
import { Refusal } from '../errors/refusal.ts';
import type { Program } from '../workflow/model.ts';
import { digestOf } from '../workspace/files.ts';
import type { Seen } from './api.ts';

export function programHashOf(program: Program): string {
  return digestOf(JSON.stringify(program));
}

export function checkSeen(program: Program, { definitionHash, programHash }: Seen): void {
  const { name, hash } = program.root;
  if ((definitionHash ?? hash) !== hash || (programHash && programHash !== programHashOf(program))) {
    throw new Refusal('conflict', `"${name}" has changed since you read it, so nothing was done. Read it again first.`);
  }
}
