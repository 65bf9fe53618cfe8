import { Check, X } from 'lucide-react';
import type { ReactNode } from 'react';
import type { InboxEntry } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { count } from '../ui/format.ts';
import { Refused } from '../ui/States.tsx';
import type { Answer } from './answer.ts';

/** To an interactive loop, a comment is a request for another turn. */
function approval({ onApprove }: InboxEntry, { comment, written }: Answer): string {
  if (!onApprove) return written.length > 0 ? 'Approve as it is' : 'Approve';
  return onApprove === 'finish' && comment.trim() === '' && written.length === 0
    ? 'Approve and finish'
    : 'Approve and run another turn';
}

function rejection({ onReject, reworksLeft }: InboxEntry): string {
  if (onReject === undefined) return 'Reject';
  if (onReject !== 'rework') return 'Reject and cancel the run';
  return `Reject and rework${reworksLeft === null ? '' : ` (${count(reworksLeft, 'round')} left)`}`;
}

export function AnswerForm({ gate, answer }: { gate: InboxEntry; answer: Answer }): ReactNode {
  const { comment, setComment, send, isSending, error, written } = answer;
  const { schema } = gate;
  return (
    <>
      {schema && (
        <p className="muted">
          To approve, the comment must be JSON that fits <code>{JSON.stringify(schema)}</code>
        </p>
      )}
      <div className="gate-answer">
        <textarea
          aria-label="Comment"
          placeholder={schema ? 'Comment (required to approve)' : 'Comment (optional)'}
          rows={comment.split('\n').length}
          value={comment}
          onChange={(event) => setComment(event.target.value)}
        />
        {/* The list of comments above moves these as it grows or shrinks, so they wait again. */}
        <Action
          key={`approve ${written.length}`}
          className="button primary"
          isNew
          busy={isSending}
          onClick={() => send('approve')}
        >
          <Check /> {approval(gate, answer)}
        </Action>
        <Action
          key={`reject ${written.length}`}
          className="button danger"
          isNew
          busy={isSending}
          onClick={() => send('reject')}
        >
          <X /> {rejection(gate)}
        </Action>
      </div>
      <Refused error={error} />
    </>
  );
}
