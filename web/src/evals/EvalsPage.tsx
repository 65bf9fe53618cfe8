import { FlaskConical } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { address } from '../api/client.ts';
import { POLL_MS, useApi } from '../api/queries.ts';
import type { EvalSummary, VariantSummary } from '../api/types.ts';
import { Page } from '../ui/Parts.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { Ago } from '../ui/Time.tsx';
import { dearestOf, PlotAxes, PlotRow, pinOf, Verdict } from './Plot.tsx';

interface Measurement {
  evaluation: EvalSummary;
  variant: VariantSummary;
}

function grouped(all: Measurement[], keyOf: (variant: VariantSummary) => string): [string, Measurement[]][] {
  const keys = new Set(all.map(({ variant }) => keyOf(variant)));
  return [...keys].map((key) => [key, all.filter(({ variant }) => keyOf(variant) === key)]);
}

/** Two evaluations of one definition are not added up, because their cases may differ. */
function WorkflowPlot({ workflow, measurements }: { workflow: string; measurements: Measurement[] }): ReactNode {
  const dearest = dearestOf(measurements.map(({ variant }) => variant));
  return (
    <section className="card plot" aria-label={workflow}>
      <h2>{workflow}</h2>
      <PlotAxes />
      {grouped(measurements, pinOf).map(([pin, own]) => (
        <Fragment key={pin}>
          <h3 className="mono">{pin}</h3>
          <ul>
            {own.map(({ evaluation: { id, startedAt, status }, variant }) => (
              <PlotRow key={id + variant.name} tally={variant} dearest={dearest}>
                <Link to={address(['evals', id])}>{variant.name}</Link> <Verdict verdict={variant.verdict} />
                <small className="muted">
                  <Ago at={startedAt} />
                  {status !== 'finished' && `, ${status}`}
                </small>
              </PlotRow>
            ))}
          </ul>
        </Fragment>
      ))}
    </section>
  );
}

/** Each workflow's pass rate and cost by definition, the latest first. */
export function EvalsPage(): ReactNode {
  const [search] = useSearchParams();
  const query = { workflow: search.get('workflow'), project: search.get('project') };
  const result = useApi<EvalSummary[]>(['evals'], query, { refetchInterval: POLL_MS });
  function plots(evaluations: EvalSummary[]): ReactNode {
    const all = evaluations.flatMap((evaluation) => evaluation.variants.map((variant) => ({ evaluation, variant })));
    return (
      <div className="stack">
        {all.length === 0 && (
          <Empty icon={FlaskConical} title="No evaluations yet">
            <code>tramline eval FILE</code> measures how often a workflow does its job, and what that costs.
          </Empty>
        )}
        {grouped(all, ({ workflow }) => workflow).map(([workflow, measurements]) => (
          <WorkflowPlot key={workflow} workflow={workflow} measurements={measurements} />
        ))}
      </div>
    );
  }
  return (
    <Page title="Evaluations">
      <Loaded result={result}>{plots}</Loaded>
    </Page>
  );
}
