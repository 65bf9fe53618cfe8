import { Check, Pencil, Trash2, X } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { useAction } from '../api/action.ts';
import { apiAddress, post, request } from '../api/client.ts';
import type { MemoryEntry } from '../api/types.ts';
import { runAddress } from '../run/address.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { Refused } from '../ui/States.tsx';
import { useStored } from '../ui/stored.ts';
import { Text } from '../ui/Text.tsx';
import { Ago } from '../ui/Time.tsx';
import { EntryFields, type EntryText } from './EntryFields.tsx';

function Origin({ entry }: { entry: MemoryEntry }): ReactNode {
  const { type, run, workflow, node, createdAt, confidence, staleAt, sourceRefs } = entry;
  const more = [
    ...(confidence === null ? [] : [`confidence ${confidence}`]),
    ...(staleAt === null ? [] : [`stale from ${staleAt.slice(0, 10)}`]),
    ...sourceRefs.map(({ kind, uri }) => `${kind} ${uri}`),
  ];
  return (
    <small className="muted">
      {type} · {run === null ? 'added by a person' : <Link to={runAddress(run)}>{`${workflow} › ${node}`}</Link>} ·{' '}
      <Ago at={createdAt} />
      {more.map((fact) => ` · ${fact}`).join('')}
    </small>
  );
}

/** `place` is the card's position. One that has just moved up takes no click that was meant for another. */
export function EntryCard({
  entry,
  project,
  place,
}: {
  entry: MemoryEntry;
  project: string;
  place: number;
}): ReactNode {
  const { memoryId, summary, content, status } = entry;
  const [edited, setEdited] = useStored<EntryText>(sessionStorage, `memory ${memoryId}`);
  const [isForgetting, setIsForgetting] = useState(false);
  const review = useAction(async (verdict: 'approve' | 'reject') => {
    const changed = Object.entries(edited ?? {}).filter(([name, text]) => text !== entry[name as keyof EntryText]);
    await post(['memory', memoryId, verdict], Object.fromEntries(changed), { project });
    setEdited(undefined);
  });
  const forget = useAction(() => request(apiAddress(['memory', memoryId], { project }), { method: 'DELETE' }));
  return (
    <section className="card stack memory-entry" aria-label={`Entry: ${summary}`}>
      <header>
        <h2>{summary}</h2>
        <Origin entry={entry} />
      </header>
      {edited ? <EntryFields text={edited} onChange={setEdited} /> : content !== summary && <Text text={content} />}
      <Refused error={review.error} />
      <div className="row">
        {(status !== 'approved' || edited) && (
          <Action
            key={place}
            isNew
            className="button primary"
            busy={review.isPending}
            onClick={() => review.mutate('approve')}
          >
            <Check /> {edited ? 'Save and approve' : 'Approve'}
          </Action>
        )}
        <button type="button" className="button" onClick={() => setEdited(edited ? undefined : { summary, content })}>
          <Pencil /> {edited ? 'Discard the edit' : 'Edit'}
        </button>
        {status !== 'rejected' && (
          <Action className="button danger" busy={review.isPending} onClick={() => review.mutate('reject')}>
            <X /> Reject
          </Action>
        )}
        <button type="button" className="button danger" onClick={() => setIsForgetting(true)}>
          <Trash2 /> Forget
        </button>
      </div>
      {isForgetting && (
        <Dialog
          title="Forget this entry?"
          confirm="Forget it"
          danger
          pending={forget.isPending}
          error={forget.error}
          onConfirm={() => forget.mutate()}
          onClose={() => setIsForgetting(false)}
        >
          <p>It is deleted, and a later run may draft it again. A rejected entry is kept, so that none does.</p>
        </Dialog>
      )}
    </section>
  );
}
