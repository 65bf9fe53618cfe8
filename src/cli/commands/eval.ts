import { Refusal } from '../../errors/refusal.ts';
import type { EvalHandle, EvalReport, EvalStartOptions } from '../../record/evals.ts';
import { showWarnings } from '../carry.ts';
import { type AnyCommand, type Call, defineCommand } from '../command.ts';
import { wholeNumber } from '../flags.ts';
import { surviveHangUp } from '../hang-up.ts';
import { keepHeapSmall } from '../heap.ts';
import { JUNIT_FLAG, type JUnitSuite, writeJUnit } from '../junit.ts';
import { print, printError, printJson } from '../output.ts';
import { listLines, percent, reportLines, trialLine } from '../show/evaluation.ts';
import { commandLine, count, oneLine, shortPath } from '../show/text.ts';

const DECIMAL = /^(\d+\.?\d*|\.\d+)$/;

function rateOf(text: string): number {
  const digits = text.replace(/%$/, '');
  const rate = Number(digits) / (digits === text ? 1 : 100);
  if (DECIMAL.test(digits) && rate <= 1) return rate;
  throw new Refusal('usage', `--fail-under takes a rate from 0 to 1, such as 0.8 or 80%, not "${text}".`);
}

function dollarsOf(text: string): number {
  if (DECIMAL.test(text) && Number(text) > 0) return Number(text);
  throw new Refusal('usage', `--max-cost-usd takes a number above 0, such as 2.50, not "${text}".`);
}

const given = <Value>(text: string | undefined, read: (text: string) => Value): Value | undefined =>
  text === undefined ? undefined : read(text);

function suitesOf({ workflow, file, variants }: EvalReport): JUnitSuite[] {
  return variants.map(({ name, cases }) => ({
    name: `${workflow}: ${name}`,
    file,
    cases: cases
      .flatMap(({ results }) => results)
      .map(({ case: caseName, repeat, outcome, why, run, wallMs }) => ({
        name: `${caseName} #${repeat}`,
        ms: wallMs,
        problem:
          outcome === 'pass'
            ? undefined
            : { kind: outcome === 'fail' ? 'failure' : outcome, text: `${why}\nRun ${run}` },
      })),
  }));
}

/** Why the exit code is 1. */
function faultsOf({ variants }: EvalReport, least = 0): string[] {
  if (variants.every(({ passRate }) => passRate === null)) return ['No trial could be graded.'];
  return variants
    .filter(({ passRate }) => (passRate ?? 0) < least)
    .map(({ name, passRate }) =>
      passRate === null
        ? `No trial of "${oneLine(name)}" could be graded.`
        : `"${oneLine(name)}" passed ${percent(passRate)}, which is under ${percent(least)}.`,
    );
}

/** Shows the trials as they finish. SIGINT and SIGTERM stop the evaluation, and leave it to be resumed. */
async function follow(
  call: Call,
  begin: (onTrial: EvalStartOptions['onTrial']) => Promise<EvalHandle>,
): Promise<{ report: EvalReport; wasInterrupted: boolean }> {
  const say = call.json ? printError : print;
  const api = await call.open();
  let finished = 0;
  const handle: EvalHandle = await begin((result) =>
    say([trialLine(result, handle.done + ++finished, handle.planned)]),
  );
  const { id, planned, done, warnings } = handle;
  let closing: Promise<void> | undefined;
  const stop = (): void => {
    closing ??= api.close();
  };
  surviveHangUp();
  process.on('SIGINT', stop).on('SIGTERM', stop);
  keepHeapSmall();
  say([
    `Evaluation ${id}: ${count(planned - done, 'trial')} to run${done > 0 ? `, after ${count(done)} finished` : ''}`,
  ]);
  await showWarnings({ warnings, notices: [] });
  const report = await handle.finished().catch((error: unknown) => {
    printError([`The evaluation has stopped. To go on: ${commandLine('eval', '--resume', id)}`]);
    throw error;
  });
  await closing;
  return { report, wasInterrupted: closing !== undefined };
}

export const command: AnyCommand = defineCommand({
  operands: ['[FILE]'],
  flags: {
    repeat: { value: 'N', help: "Run each case this often under each variant, in place of the file's repeat" },
    parallel: { value: 'N', help: 'Run this many trials at once. The default is 4' },
    'max-cost-usd': { value: 'USD', help: 'Start no more trials once this much has been spent' },
    'fail-under': { value: 'RATE', help: "Exit with 1 if a variant's pass rate is under this, such as 0.8" },
    junit: JUNIT_FLAG,
    resume: { value: 'ID', help: 'Run the trials that an evaluation has left, and show its report' },
    'from-run': { value: 'RUN', help: "Add a case made from this run to FILE, or to its workflow's evaluation file" },
    list: { help: "List the project's evaluations" },
  },
  async run([file], flags, call): Promise<number> {
    const { resume, 'from-run': run, list } = flags;
    const subjects = [resume, run ?? file, list].filter((subject) => subject !== undefined);
    if (subjects.length !== 1)
      throw new Refusal('usage', 'Give one of: an evaluation file, --resume ID, --from-run RUN and --list.');
    if (resume !== undefined && flags.repeat !== undefined)
      throw new Refusal('usage', 'An evaluation keeps the repeats that it started with. Leave out --repeat.');
    const least = given(flags['fail-under'], rateOf);
    const options = {
      repeat: given(flags.repeat, (text) => wholeNumber('--repeat', text)),
      parallel: given(flags.parallel, (text) => wholeNumber('--parallel', text)),
      maxCostUsd: given(flags['max-cost-usd'], dollarsOf),
    };
    const { evals } = await call.open();
    if (list) return call.json ? printJson(await evals.list()) : print(listLines(await evals.list()));
    if (run !== undefined) {
      const written = await evals.writeCase(run, file);
      const path = shortPath(written.file);
      const next = `Give it a check or a judge, then: ${commandLine('eval', path)}`;
      return call.json ? printJson(written) : print([`Wrote the case "${written.name}" to ${path}`, next]);
    }

    const { report, wasInterrupted } = await follow(call, (onTrial) =>
      resume === undefined
        ? evals.start(file ?? '', { ...options, onTrial })
        : evals.resume(resume, { ...options, onTrial }),
    );
    if (call.json) printJson(report);
    else print(['', ...reportLines(report)]);
    if (flags.junit !== undefined) writeJUnit(flags.junit, suitesOf(report));
    const why = wasInterrupted ? 'It was interrupted.' : 'It stopped at --max-cost-usd.';
    if (report.status === 'stopped') printError([`${why} To go on: ${commandLine('eval', '--resume', report.id)}`]);
    if (options.maxCostUsd !== undefined && report.costUsd === null)
      printError(['note: No agent reported a cost, so --max-cost-usd limited nothing.']);
    const faults = faultsOf(report, least);
    printError(faults);
    return wasInterrupted || faults.length > 0 ? 1 : 0;
  },
});
