import { ChevronRight } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import type { ChildSummary, RunStatus } from '../api/types.ts';
import { useMore } from '../ui/more.tsx';
import { Section } from '../ui/Parts.tsx';
import { StatusIcon } from '../ui/Status.tsx';

const SHOWN = 50;
/** Those that need a person come first, so that a long list cannot hide one. */
const ORDER: RunStatus[] = ['failed', 'paused', 'cancelled', 'running', 'succeeded'];
const rankOf = ({ status }: ChildSummary): number => Math.min(ORDER.indexOf(status), ORDER.indexOf('running'));

export function Children({ runs, linkTo }: { runs: ChildSummary[]; linkTo(scope: string): string }): ReactNode {
  const [shown, more] = useMore(SHOWN, runs.length, 'run');
  const tally = ORDER.flatMap((status) => {
    const amount = runs.filter((run) => run.status === status).length;
    return amount > 0 ? `${amount.toLocaleString()} ${status}` : [];
  });
  return (
    <Section title="Child runs" tools={runs.length > 1 && <span className="muted">{tally.join(', ')}</span>}>
      <ul className="card list compact">
        {runs
          .toSorted((a, b) => rankOf(a) - rankOf(b))
          .slice(0, shown)
          .map(({ scope, workflow, index, status, item }) => (
            <li key={scope}>
              <Link to={linkTo(scope)}>
                <StatusIcon status={status} />
                <span className="main">
                  {workflow} {runs.length > 1 && <span className="muted">[{index}]</span>}
                  {item && <small>{item}</small>}
                </span>
                <ChevronRight className="muted" />
              </Link>
            </li>
          ))}
      </ul>
      {more}
    </Section>
  );
}
