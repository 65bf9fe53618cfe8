// Writes a real run down as a case: what it was given, where it started, and what people said to it.
import type { Runs } from '../app/api.ts';
import { filesOf } from '../app/changes.ts';
import { type Core, findRun } from '../app/core.ts';
import { readCheckpoint } from '../checkpoints/checkpoint.ts';
import { Refusal } from '../errors/refusal.ts';
import { type CaseKind, writeCase } from '../insight/test/from-run.ts';
import type { WrittenCase } from '../insight/types.ts';
import { EVAL_FILE } from './file.ts';

/** The commit that was checked out at the run's first checkpoint, if it has one. */
async function commitAtStart(core: Core, id: string): Promise<string | undefined> {
  const files = filesOf(core, findRun(core, id));
  const first = files.history().marks.find((mark) => mark.id && mark.workspace === undefined)?.id;
  try {
    return first && (await files.read((repository) => readCheckpoint(repository, first))).head;
  } catch (error) {
    if (error instanceof Refusal) return undefined;
    throw error;
  }
}

/** Its agents and commands are to be real, so only people and signals are replayed. A failure is what is to be mended. */
export async function writeEvalCase(core: Core, runs: Runs, run: string, file?: string): Promise<WrittenCase> {
  const checkout = await commitAtStart(core, run);
  const kind: CaseKind = {
    word: 'eval',
    pattern: EVAL_FILE,
    body: ({ status }, { approvals, signals }) => ({
      ...(checkout && { checkout }),
      ...(approvals && { approvals }),
      ...(signals && { signals }),
      expect: { status: status === 'paused' ? status : 'succeeded' },
    }),
  };
  return writeCase(core.place, runs, run, file, kind);
}
