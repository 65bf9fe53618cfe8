import { useEffect, useState } from 'react';
import { useAction } from '../api/action.ts';
import { type ApiError, post } from '../api/client.ts';
import type { InboxEntry } from '../api/types.ts';
import { useStored } from '../ui/stored.ts';

export type Verb = 'approve' | 'reject';

/** One person's answer to one gate, from the first key that they type to what became of it. */
export interface Answer {
  comment: string;
  setComment(text: string): void;
  send(verb: Verb): void;
  isSending: boolean;
  /** Why an answer was refused while the gate stayed open. */
  error: ApiError | null;
  isClosed: boolean;
  /** What was sent from this page, and whether it is the answer that stands. */
  sent?: { verb: Verb; counted: boolean };
}

export function useAnswer({ run, ticket }: InboxEntry, isListed: boolean): Answer {
  // A restarted server's link opens a new tab, so this is kept for the browser and not for the tab.
  const key = `comment ${run} ${ticket}`;
  const [comment = '', store] = useStored<string>(localStorage, key);
  const [counted, setCounted] = useState(false);
  // The ticket ties the answer to what is on the screen, even if the gate has since closed and opened again.
  const action = useAction(async (verb: Verb) => {
    await post(['runs', run, verb], { ticket, message: comment.trim() || undefined });
    setCounted(true);
  });
  const isClosed = counted || (!isListed && !action.isPending);
  useEffect(() => {
    if (isClosed) localStorage.removeItem(key);
  }, [isClosed, key]);
  return {
    comment,
    setComment: (text) => store(text || undefined),
    send: action.mutate,
    isSending: action.isPending,
    error: action.error,
    isClosed,
    sent: action.variables && { verb: action.variables, counted },
  };
}
