// One row for each measurement: its pass rate with the interval around it, and what a trial cost.
import './evals.css';
import type { ReactNode } from 'react';
import type { Tally, VariantSummary } from '../api/types.ts';
import { cost, count, duration } from '../ui/format.ts';

export const percent = (rate: number): string => `${Math.round(rate * 100)}%`;

const along = (share: number): string => `${share * 100}%`;
const costEach = ({ costUsd, trials }: Tally): number | null => (costUsd === null ? null : costUsd / trials);
const VERDICTS = { better: 'succeeded', worse: 'failed', unclear: 'pending' };

export function Verdict({ verdict }: Pick<VariantSummary, 'verdict'>): ReactNode {
  return (
    verdict && (
      <span className="badge" data-status={VERDICTS[verdict]}>
        {verdict}
      </span>
    )
  );
}

/** What a variant's figures are pinned to. */
export function pinOf({ definitionHash, filesHash, models }: VariantSummary): string {
  return [definitionHash.slice(0, 8), filesHash && `files ${filesHash.slice(0, 8)}`, ...models]
    .filter(Boolean)
    .join(' · ');
}

/** The most that a trial cost on average, which is the length of the longest bar. */
export const dearestOf = (tallies: Tally[]): number => Math.max(0, ...tallies.map((each) => costEach(each) ?? 0));

function Rate({ tally: { passRate, interval, passed, trials, errors } }: { tally: Tally }): ReactNode {
  const [low, high] = interval;
  return (
    <div>
      <svg className="plot-track" aria-hidden="true">
        {[0, 0.25, 0.5, 0.75, 1].map((tick) => (
          <line key={tick} className="tick" x1={along(tick)} x2={along(tick)} y2="100%" />
        ))}
        {passRate !== null && (
          <>
            <line className="interval" x1={along(low)} x2={along(high)} y1="50%" y2="50%" />
            <circle cx={along(passRate)} cy="50%" r="5" />
          </>
        )}
      </svg>
      <small className="muted">
        {passRate === null
          ? 'Nothing graded'
          : `${percent(passRate)} passed (${percent(low)} to ${percent(high)}), ${passed} of ${trials - errors}`}
        {errors > 0 && `, and ${count(errors, 'error')}`}
      </small>
    </div>
  );
}

export function PlotRow({
  tally,
  dearest,
  children,
}: {
  tally: Tally;
  dearest: number;
  children: ReactNode;
}): ReactNode {
  const each = costEach(tally);
  return (
    <li className="plot-row">
      <div className="plot-name">{children}</div>
      <Rate tally={tally} />
      <div>
        <svg className="plot-track" aria-hidden="true">
          <rect y="5" height="8" rx="2" width={along(each ? each / dearest : 0)} />
        </svg>
        {tally.trials > 0 && (
          <small className="muted">
            {each !== null && `${cost(each)} and `}
            {duration(Math.round(tally.wallMs / tally.trials))} a trial
          </small>
        )}
      </div>
    </li>
  );
}

export function PlotAxes(): ReactNode {
  return (
    <div className="plot-row plot-axes muted" aria-hidden="true">
      <span />
      <span className="row spread">
        <span>0%</span>
        <span>Pass rate, with its 95% interval</span>
        <span>100%</span>
      </span>
      <span>Cost</span>
    </div>
  );
}
