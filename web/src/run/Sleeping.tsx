import type { ReactNode } from 'react';
import { sleepWords } from '../../../src/record/sleeping.ts';
import type { RunRecord } from '../api/types.ts';
import { Notice } from '../ui/States.tsx';

const SHOWN = 5;

/** What the run waits for besides an answer, and until when. */
export function Sleeping({ run: { sleeping, status } }: { run: RunRecord }): ReactNode {
  // A short delay before a retry would only flash by.
  const lasting = sleeping.filter(({ reason }) => reason !== 'retry' || status === 'paused');
  if (lasting.length === 0) return null;
  return (
    <Notice tone="info">
      {lasting.slice(0, SHOWN).map((entry) => (
        <p key={entry.node}>
          <b>{entry.node}</b> {sleepWords(entry, (at) => at.toLocaleString())}.
        </p>
      ))}
      {lasting.length > SHOWN && <p>{lasting.length - SHOWN} more are asleep.</p>}
    </Notice>
  );
}
