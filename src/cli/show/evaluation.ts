import type { EvalReport, EvalSummary, Tally, TrialResult, VariantReport } from '../../record/evals.ts';
import { columns } from './columns.ts';
import { cost, count, duration, mark, oneLine, paint, statusWord } from './text.ts';

const MARKS = { pass: 'succeeded', fail: 'failed', error: 'cancelled' } as const;
const VERDICTS = { better: 'green', worse: 'red', unclear: 'yellow' } as const;

export const percent = (rate: number): string => `${Math.round(rate * 100)}%`;

export function trialLine(result: TrialResult, done: number, planned: number): string {
  const { outcome, variant, repeat, run, why } = result;
  const reason = why ? `  ${outcome === 'error' ? 'error: ' : ''}${oneLine(why, 120)}` : '';
  const name = oneLine(`${variant}: ${result.case} #${repeat}`, 100);
  return `[${done}/${planned}] ${mark(MARKS[outcome])} ${name}  ${paint('dim', run.slice(0, 8) + reason)}`;
}

function row(name: string, { trials, passed, errors, passRate, interval, costUsd, wallMs }: Tally): string[] {
  return [
    `  ${name}`,
    `${passed}/${trials - errors}`,
    passRate === null ? '' : percent(passRate),
    passRate === null ? '' : interval.map(percent).join(' to '),
    errors > 0 ? String(errors) : '',
    costUsd === null ? '' : cost(costUsd),
    duration(wallMs),
  ];
}

function variantLines(variant: VariantReport, baseline: string): string[] {
  const { name, definitionHash, filesHash, ref, models, verdict, pValue, moved, cases } = variant;
  const pins = [
    `definition ${definitionHash.slice(0, 8)}`,
    filesHash && `files ${filesHash.slice(0, 8)}`,
    ref && `at ${ref.slice(0, 8)}`,
    ...models,
  ];
  const heading = ['  CASE', 'PASSED', 'RATE', '95% INTERVAL', 'ERRORS', 'COST', 'TIME'].map((word) =>
    paint('dim', word),
  );
  const rows = [...cases.map((each) => row(oneLine(each.name, 60), each)), row(paint('bold', 'in all'), variant)];
  const against = `against ${oneLine(baseline)} (p = ${pValue?.toPrecision(2)})`;
  return [
    `${paint('bold', oneLine(name))}  ${paint('dim', oneLine(pins.filter(Boolean).join(', ')))}`,
    ...columns([heading, ...rows]),
    ...(verdict ? [`  ${paint(VERDICTS[verdict], verdict)} ${against}`] : []),
    ...moved.map(({ name, from, to }) => `    ${oneLine(name, 60)}: ${percent(from)} → ${percent(to)}`),
    '',
  ];
}

export function reportLines({ id, variants, costUsd, planned }: EvalReport): string[] {
  const done = variants.reduce((total, { trials }) => total + trials, 0);
  const spent = costUsd === null ? '' : `, for ${cost(costUsd)}`;
  return [
    ...variants.flatMap((variant) => variantLines(variant, variants[0]?.name ?? '')),
    `Evaluation ${id}: ${count(done)} of ${count(planned, 'trial')}${spent}`,
  ];
}

export function listLines(evaluations: EvalSummary[]): string[] {
  if (evaluations.length === 0) return ['This project has no evaluations yet.'];
  const rates = ({ variants }: EvalSummary): string =>
    variants.map(({ name, passRate }) => `${name} ${passRate === null ? '-' : percent(passRate)}`).join(', ');
  const rows = evaluations.map((each) => [
    each.id,
    oneLine(each.workflow),
    each.status === 'running' ? statusWord('running') : each.status,
    `${duration(Date.now() - Date.parse(each.startedAt), true)} ago`,
    oneLine(rates(each), 100),
  ]);
  return columns([['ID', 'WORKFLOW', 'STATUS', 'STARTED', 'PASSED'].map((word) => paint('dim', word)), ...rows]);
}
