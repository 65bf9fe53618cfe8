// What a tool is, and how its arguments are read.
import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import type { Tramline } from '../app/api.ts';
import { Refusal } from '../errors/refusal.ts';

/** A tool answers with data, or with the id of the run whose state is the answer. */
export type ToolAnswer = { data: object } | { run: string };

export interface Tool {
  description: string;
  input: z.ZodObject;
  readOnly?: true;
  call(tramline: Tramline, given: Record<string, unknown>): Promise<ToolAnswer>;
}

/** The options of other tools and surfaces. Without one of them a call would do something else than was asked. */
const OPTIONS = new Set(
  `answers arguments assumeDone dialect drive from idempotencyKey input inputs labels message model node provider rerun
  restore scope worktree`.split(/\s+/),
);

/** Clients add arguments of their own, which the reply lists as ignored. `inputs` for `input`, or an option, is refused. */
function refuseMistaken(given: string[], known: string[]): void {
  for (const key of given.filter((name) => !known.includes(name))) {
    const meant = known.find((name) => !given.includes(name) && distance(name.toLowerCase(), key.toLowerCase()) <= 1);
    if (meant) throw new Refusal('usage', `There is no argument "${key}". Send it as "${meant}".`);
    if (OPTIONS.has(key)) {
      const advice = 'The user may be able to give it on the command line.';
      throw new Refusal(
        'usage',
        `This tool has no option "${key}", so nothing was done. It takes: ${known.join(', ') || 'nothing'}. ${advice}`,
      );
    }
  }
}

export function tool<Shape extends z.ZodRawShape>(
  about: { description: string; readOnly?: true },
  shape: Shape,
  call: (tramline: Tramline, given: z.output<z.ZodObject<Shape>>) => Promise<ToolAnswer>,
): Tool {
  const input = z.object(shape);
  return {
    ...about,
    input,
    async call(tramline: Tramline, given: Record<string, unknown>): Promise<ToolAnswer> {
      // Some models must fill every argument, and send null or "" for one that they would leave out.
      const filled = Object.entries(given).filter(([, value]) => value !== null && value !== '');
      refuseMistaken(
        filled.map(([name]) => name),
        Object.keys(shape),
      );
      const parsed = input.safeParse(Object.fromEntries(filled));
      if (!parsed.success) throw new Refusal('usage', `The arguments are wrong.\n${z.prettifyError(parsed.error)}`);
      return call(tramline, parsed.data);
    },
  };
}

export const instanceId = z.string();
export const workflow = z.string().describe('A name from ccw_list');
