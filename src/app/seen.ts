// An action on a workflow can name the text that the person read, and is refused if the files have changed since.
import { createHash } from 'node:crypto';
import { Refusal } from '../errors/refusal.ts';
import type { Program } from '../workflow/model.ts';
import type { Seen } from './api.ts';

export function programHashOf(program: Program): string {
  return createHash('sha256').update(JSON.stringify(program)).digest('hex');
}

export function checkSeen(program: Program, { definitionHash, programHash }: Seen): void {
  const { name, hash } = program.root;
  if ((definitionHash ?? hash) !== hash || (programHash && programHash !== programHashOf(program))) {
    throw new Refusal('conflict', `"${name}" has changed since you read it, so nothing was done. Read it again first.`);
  }
}
