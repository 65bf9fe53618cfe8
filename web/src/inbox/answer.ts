import { useEffect, useState } from 'react';
import { useAction } from '../api/action.ts';
import { type ApiError, get, post, UNREACHABLE } from '../api/client.ts';
import type { GateState, InboxEntry, LineComment } from '../api/types.ts';
import { useStored } from '../ui/stored.ts';

export type Verb = 'approve' | 'reject' | 'answer';

type Given = 'approve' | 'reject' | string[];

const verbOf = (given: Given): Verb => (Array.isArray(given) ? 'answer' : given);

/** One person's answer to one gate, from the first key that they type to what became of it. */
export interface Answer {
  comment: string;
  setComment(text: string): void;
  /** The ids of a question's options that are ticked. */
  chosen: string[];
  setChosen(ids: string[]): void;
  lineComments: LineComment[];
  setLineComments(comments: LineComment[]): void;
  /** Those of `lineComments` that have text. */
  written: LineComment[];
  /** A list answers a question, with the ids of the options that are chosen. */
  send(given: Given): void;
  isSending: boolean;
  /** Why an answer was refused while the gate stayed open. */
  error: ApiError | null;
  isClosed: boolean;
  /** What was sent from this page, and whether it is the answer that stands. */
  sent?: { verb: Verb; counted: boolean };
}

export function useAnswer({ run, ticket, onApprove }: InboxEntry, isListed: boolean): Answer {
  // A restarted server's link opens a new tab, so this is kept for the browser and not for the tab.
  const key = `comment ${run} ${ticket}`;
  const [comment = '', store] = useStored<string>(localStorage, key);
  const [lineComments = [], storeLines] = useStored<LineComment[]>(localStorage, `line ${key}`);
  const [chosen = [], storeChosen] = useStored<string[]>(localStorage, `chosen ${key}`);
  const written = lineComments.filter(({ text }) => text.trim() !== '');
  const [outcome, setOutcome] = useState<'counted' | 'late'>();
  const action = useAction(async (given: Given) => {
    const choose = Array.isArray(given) ? given : undefined;
    // An approval's words are the gate's output, which later nodes read. Only a loop takes them as a request.
    const comments = written.length > 0 && (given === 'reject' || onApprove) ? written : undefined;
    try {
      // The ticket ties the answer to what is on the screen, even if the gate has since closed and opened again.
      await post(['runs', run, verbOf(given)], { ticket, choose, comments, message: comment.trim() || undefined });
      setOutcome('counted');
    } catch (error) {
      const { state } = await get<GateState>(['runs', run, 'gate'], { ticket });
      if (state !== 'open') setOutcome('late');
      throw error;
    }
  });
  const isClosed = outcome !== undefined || (!isListed && !action.isPending);
  // With no reply from the server, nobody can say whether the answer counted.
  const verb = action.error?.status === UNREACHABLE ? undefined : action.variables && verbOf(action.variables);
  useEffect(() => {
    if (isClosed) for (const name of [key, `line ${key}`, `chosen ${key}`]) localStorage.removeItem(name);
  }, [isClosed, key]);
  return {
    comment,
    setComment: (text) => store(text || undefined),
    chosen,
    setChosen: (ids) => storeChosen(ids.length > 0 ? ids : undefined),
    lineComments,
    setLineComments: (comments) => storeLines(comments.length > 0 ? comments : undefined),
    written,
    send: action.mutate,
    isSending: action.isPending,
    error: action.error,
    isClosed,
    sent: verb && { verb, counted: outcome === 'counted' },
  };
}
