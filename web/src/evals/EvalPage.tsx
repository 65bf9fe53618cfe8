import type { ReactNode } from 'react';
import { Link, useParams } from 'react-router';
import { address } from '../api/client.ts';
import { POLL_MS, useApi } from '../api/queries.ts';
import type { CaseReport, EvalReport, VariantReport } from '../api/types.ts';
import { runAddress } from '../run/address.ts';
import { cost, count } from '../ui/format.ts';
import { Page } from '../ui/Parts.tsx';
import { Loaded, Notice } from '../ui/States.tsx';
import { StatusIcon } from '../ui/Status.tsx';
import { Ago } from '../ui/Time.tsx';
import { dearestOf, PlotAxes, PlotRow, percent, pinOf, Verdict } from './Plot.tsx';

const ICONS = { pass: 'succeeded', fail: 'failed', error: 'cancelled' } as const;

function Trials({ name, results }: CaseReport): ReactNode {
  const faults = results.filter(({ why }) => why);
  return (
    <>
      <div className="trials">
        {results.map(({ run, repeat, outcome }) => (
          <Link key={run} to={runAddress(run)} aria-label={`${name}, trial ${repeat}: ${outcome}`} title={outcome}>
            <StatusIcon status={ICONS[outcome]} />
          </Link>
        ))}
      </div>
      {faults.length > 0 && (
        <details>
          <summary className="muted">Why {faults.length} did not pass</summary>
          {faults.map(({ run, repeat, why, judge }) => (
            <p key={run} className="trial-why">
              <Link to={runAddress(judge?.run ?? run)}>Trial {repeat}</Link>: {why}
            </p>
          ))}
        </details>
      )}
    </>
  );
}

function Variant({
  variant,
  baseline,
  dearest,
}: {
  variant: VariantReport;
  baseline?: string;
  dearest: number;
}): ReactNode {
  const { name, verdict, pValue, moved, cases } = variant;
  return (
    <section className="card plot" aria-label={name}>
      <header className="row">
        <h2>{name}</h2>
        <Verdict verdict={verdict} />
        <span className="muted">
          {verdict ? `against ${baseline} (p = ${pValue?.toPrecision(2)})` : 'the baseline'}
        </span>
      </header>
      <p className="mono muted">{pinOf(variant)}</p>
      <PlotAxes />
      <ul>
        <PlotRow tally={variant} dearest={dearest}>
          <b>In all</b>
        </PlotRow>
        {cases.map((each) => {
          const move = moved.find((other) => other.name === each.name);
          return (
            <PlotRow key={each.name} tally={each} dearest={dearest}>
              {each.name}
              {move && <small className="muted">Moved from {percent(move.from)}</small>}
              <Trials {...each} />
            </PlotRow>
          );
        })}
      </ul>
    </section>
  );
}

function Report({ id, workflow, project, startedAt, status, planned, costUsd, variants }: EvalReport): ReactNode {
  const done = variants.reduce((total, { trials }) => total + trials, 0);
  const dearest = dearestOf(variants.flatMap(({ cases }) => cases));
  const tools = (
    <Link className="button" to={address(['evals'], { workflow, project })}>
      All its evaluations
    </Link>
  );
  return (
    <Page title={`Evaluation of ${workflow}`} tools={tools}>
      <div className="stack">
        <p className="muted">
          Started <Ago at={startedAt} />. {done} of {count(planned, 'trial')} finished
          {costUsd !== null && `, for ${cost(costUsd)}`}.
        </p>
        {status === 'stopped' && (
          <Notice tone="warning">
            It has stopped. To go on: <code>tramline eval --resume {id}</code>
          </Notice>
        )}
        {variants.map((variant) => (
          <Variant key={variant.name} variant={variant} baseline={variants[0]?.name} dearest={dearest} />
        ))}
      </div>
    </Page>
  );
}

export function EvalPage(): ReactNode {
  const { id = '' } = useParams();
  const result = useApi<EvalReport>(['evals', id], {}, { refetchInterval: POLL_MS });
  return <Loaded result={result}>{(report) => <Report {...report} />}</Loaded>;
}
