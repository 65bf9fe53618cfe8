import { type ReactNode, useState } from 'react';
import type { InboxEntry } from '../api/types.ts';
import { useGateChanges } from '../changes/gate-changes.ts';
import { useMore } from '../ui/more.tsx';
import { Loading } from '../ui/States.tsx';
import { GateCard } from './GateCard.tsx';

const SHOWN = 50;

const keyOf = ({ run, ticket }: InboxEntry): string => `${run} ${ticket}`;

/**
 * Cards that stay put. A new gate joins at the end, and one that has closed keeps its place, so that nothing slides
 * under the pointer. `inRun` is for a run's own page, which shows the run and its outputs itself.
 */
export function Gates({ open, inRun = false }: { open: InboxEntry[]; inRun?: boolean }): ReactNode {
  const [seen, setSeen] = useState(open);
  const [shown, more] = useMore(SHOWN, open.length, 'approval');
  const known = new Set(seen.map(keyOf));
  const arrived = open.filter((gate) => !known.has(keyOf(gate)));
  if (arrived.length > 0) setSeen([...seen, ...arrived]);

  const stillOpen = new Set(open.map(keyOf));
  const firstHidden = seen.filter((gate) => stillOpen.has(keyOf(gate)))[shown];
  const wanted = seen.slice(0, firstHidden && seen.indexOf(firstHidden));
  const cards = useGateChanges(wanted);
  if (seen.length === 0) return null;
  return (
    <div className="gates" data-in-run={inRun}>
      {cards.map(({ gate, diff }) => (
        <GateCard
          key={keyOf(gate)}
          gate={gate}
          diff={diff}
          inRun={inRun}
          isListed={stillOpen.has(keyOf(gate))}
          mayShrink={open.length === 0}
        />
      ))}
      {cards.length < wanted.length && <Loading />}
      {more}
    </div>
  );
}
