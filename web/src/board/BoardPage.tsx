import './board.css';
import { LayoutDashboard } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { POLL_MS, useApi } from '../api/queries.ts';
import type { BoardEntry } from '../api/types.ts';
import { Page } from '../ui/Parts.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { Snapshot } from './Snapshot.tsx';

const WHILE_RUNNING_MS = 400;

const publishedFirst = (a: BoardEntry, b: BoardEntry): number => Number(a.run === null) - Number(b.run === null);

function Cards({ entries }: { entries: BoardEntry[] }): ReactNode {
  // The order is settled when the page opens, so that a first value does not move its card from under the pointer.
  const [order] = useState(() => entries.toSorted(publishedFirst).map(({ key }) => key));
  const placeOf = ({ key }: BoardEntry): number => (order.includes(key) ? order.indexOf(key) : order.length);
  return (
    <div className="board">
      {entries
        .toSorted((a, b) => placeOf(a) - placeOf(b))
        .map((entry) => (
          <Snapshot key={entry.key} entry={entry} />
        ))}
    </div>
  );
}

export function BoardPage(): ReactNode {
  const board = useApi<BoardEntry[]>(
    ['board'],
    {},
    {
      refetchInterval: ({ state }) =>
        state.data?.some(({ latest }) => latest?.status === 'running') ? WHILE_RUNNING_MS : POLL_MS / 2,
    },
  );
  return (
    <Page title="Board">
      <Loaded result={board}>
        {(entries) =>
          entries.length === 0 ? (
            <Empty icon={LayoutDashboard} title="No snapshots yet">
              Add <code>snapshot: some-key</code> to a workflow, and the output of its latest successful run appears
              here.
            </Empty>
          ) : (
            <Cards entries={entries} />
          )
        }
      </Loaded>
    </Page>
  );
}
