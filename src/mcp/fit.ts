// Hosts cut a tool's reply at about 40 kB, Codex from its middle. What does not fit is handed over as a file.
import type { Changes, Runs } from '../app/api.ts';
import { startOf } from '../errors/shorten.ts';
import { quoteFor } from '../expression/quote.ts';
import type { RunState } from './state.ts';

const REPLY_LIMIT = 30_000;
/** Naming a file would save little on a text that is shorter. */
const SHORTEST_MOVED = 1500;

const MOST_FILES = 100;

const READ_ALL = 'Read all of it, in parts if your tool cuts it short, and with the shell if your file tool may not';

const sizeOf = (data: unknown): number => Buffer.byteLength(JSON.stringify(data));

/** A text of the state, and how to put a file in its place. */
type Movable = [text: string | undefined, replace: (file: string) => void];

function movablesOf(state: RunState): Movable[] {
  const message = (holder: { message?: string }): Movable => [
    holder.message,
    (file) => {
      holder.message = `${startOf(holder.message ?? '', 1000)}\n[This is only the start. The whole message is in ${file}]`;
    },
  ];
  const ofSteps = state.steps.flatMap((step): Movable[] => [
    [
      step.prompt,
      (promptFile) => {
        const prompt = `This step's prompt is long, so it is in the file ${promptFile}\n${READ_ALL}. Then do what it says. Its end tells you how to report.`;
        Object.assign(step, { prompt, promptFile });
      },
    ],
    [step.command, (file) => Object.assign(step, { command: `bash ${quoteFor('bare', file)}` })],
  ]);
  return [message(state), ...(state.gates ?? []).map(message), ...ofSteps];
}

/** The state, with its longest texts moved into files until it fits. */
export async function fitted(runs: Runs, given: RunState): Promise<RunState> {
  if (sizeOf(given) <= REPLY_LIMIT) return given;
  const state = structuredClone(given);
  const longestFirst = movablesOf(state).sort(([a = ''], [b = '']) => b.length - a.length);
  for (const [text = '', replace] of longestFirst) {
    if (text.length < SHORTEST_MOVED || sizeOf(state) <= REPLY_LIMIT) break;
    replace(await runs.textFile(state.instanceId, text));
  }
  return state;
}

/** A long patch is handed over as a file, and a long list of files is cut. */
export async function fittedChanges(runs: Runs, run: string, changes: Changes): Promise<object> {
  if (sizeOf(changes) <= REPLY_LIMIT) return changes;
  const { files, patch, overlaps } = changes;
  const patchFile = await runs.textFile(run, patch);
  const note = `The patch is long, so it is in the file ${patchFile}\n${READ_ALL}.`;
  return { files: files.slice(0, MOST_FILES), fileCount: files.length, overlaps, patch: note, patchFile };
}
