import './memory.css';
import type { ReactNode } from 'react';
import type { Recall } from '../api/types.ts';
import { Section } from '../ui/Parts.tsx';
import { Text } from '../ui/Text.tsx';

/** What a node was given from the memory, as it was then. */
export function Recalled({ title, query, entries }: Recall & { title: string }): ReactNode {
  return (
    <Section title={title}>
      <div className="recalled stack">
        <p className="muted">
          {entries.length === 0 ? 'Nothing was found for' : 'For'} “{query}”
        </p>
        {entries.map(({ memoryId, summary, content, status }) => (
          <details key={memoryId}>
            <summary>
              {summary} {status === 'pending' && <span className="badge">not reviewed</span>}
            </summary>
            <Text text={content} />
          </details>
        ))}
      </div>
    </Section>
  );
}
