import { Check } from 'lucide-react';
import { type ReactNode, useId } from 'react';
import { visible } from '../../../src/insight/visible.ts';
import type { InboxEntry } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Refused } from '../ui/States.tsx';
import type { Answer } from './answer.ts';

/** The answer to a question: one option, several, or text alone. */
export function ChoiceForm({ gate, answer }: { gate: InboxEntry; answer: Answer }): ReactNode {
  const { comment, setComment, chosen, setChosen, send, isSending, error } = answer;
  const { options = [], multiple } = gate;
  const group = useId();
  const toggle = (id: string): void =>
    setChosen(!multiple ? [id] : chosen.includes(id) ? chosen.filter((other) => other !== id) : [...chosen, id]);
  const isText = options.length === 0;
  const isReady = isText ? comment.trim() !== '' : chosen.length > 0;
  return (
    <>
      {!isText && (
        <fieldset className="gate-options">
          <legend className="muted">{multiple ? 'Choose one or more' : 'Choose one'}</legend>
          {options.map(({ id, label }) => (
            <label key={id}>
              <input
                type={multiple ? 'checkbox' : 'radio'}
                name={group}
                checked={chosen.includes(id)}
                onChange={() => toggle(id)}
              />
              <span>
                {visible(label)} {label !== id && <code className="muted">{visible(id)}</code>}
                {id === gate.default && <span className="muted"> (taken if nobody answers)</span>}
              </span>
            </label>
          ))}
        </fieldset>
      )}
      <div className="gate-answer">
        <textarea
          aria-label={isText ? 'Answer' : 'Comment'}
          placeholder={isText ? 'Your answer' : 'Comment (optional)'}
          rows={comment.split('\n').length}
          value={comment}
          onChange={(event) => setComment(event.target.value)}
        />
        <Action className="button primary" isNew busy={isSending || !isReady} onClick={() => send(chosen)}>
          <Check /> Send answer
        </Action>
      </div>
      <Refused error={error} />
    </>
  );
}
