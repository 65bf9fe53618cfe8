import { Refusal } from '../../errors/refusal.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printJson } from '../output.ts';
import { count, oneLine } from '../show/text.ts';

const DEFAULT_AGE = '30d';
const SECONDS: Record<string, number> = { s: 1, m: 60, h: 3600, d: 86_400, w: 604_800 };

// A bare number is refused, because reading days as milliseconds would delete everything.
function ageMs(text: string): number {
  if (text === '0') return 0;
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?)([a-z])$/.exec(text) ?? [];
  const seconds = SECONDS[unit];
  if (seconds) return Number(amount) * seconds * 1000;
  throw new Refusal('usage', `--older-than takes an age such as 90m, 12h, 30d or 2w, or 0 for all, not "${text}".`);
}

export const command: AnyCommand = defineCommand({
  operands: ['[RUN]'],
  flags: {
    'older-than': { value: 'AGE', help: `Delete runs that ended this long ago: ${DEFAULT_AGE} by default, 0 for all` },
    force: { help: 'Also delete worktrees that hold uncommitted work' },
    'dry-run': { help: 'Only say what would be deleted' },
  },
  async run([run], flags, call): Promise<number> {
    const { force, 'dry-run': dryRun = false, 'older-than': age = DEFAULT_AGE } = flags;
    if (run !== undefined && flags['older-than'] !== undefined)
      throw new Refusal('usage', 'Give a run or --older-than, not both.');
    const olderThanMs = run === undefined ? ageMs(age) : 0;
    const pruned = await (await call.open()).runs.prune({ run, olderThanMs, force, dryRun });
    if (call.json) return printJson({ ...pruned, dryRun });
    const what = `${count(pruned.runs.length, 'run')} and ${count(pruned.worktrees.length, 'worktree')}`;
    return print([
      ...(dryRun ? pruned.runs.map((run) => `run ${run}`) : []),
      ...pruned.worktrees.map((path) => `worktree ${oneLine(path)}`),
      ...(pruned.undone ?? []).map((path) => `folder ${oneLine(path)}`),
      ...pruned.kept.map(({ run, why }) => `kept ${run}: ${oneLine(why)}`),
      `${dryRun ? 'Would delete' : 'Deleted'} ${what}${olderThanMs > 0 ? ` older than ${age}` : ''}.`,
    ]);
  },
});
