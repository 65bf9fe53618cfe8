import { type ReactNode, useId } from 'react';

export interface EntryText {
  summary: string;
  content: string;
}

export function EntryFields({ text, onChange }: { text: EntryText; onChange(text: EntryText): void }): ReactNode {
  const id = useId();
  return (
    <>
      <div className="field">
        <label htmlFor={`${id}-summary`}>Summary</label>
        <input
          id={`${id}-summary`}
          value={text.summary}
          onChange={({ target }) => onChange({ ...text, summary: target.value })}
        />
      </div>
      <div className="field">
        <label htmlFor={`${id}-content`}>Content</label>
        <textarea
          id={`${id}-content`}
          className="several-lines"
          value={text.content}
          onChange={({ target }) => onChange({ ...text, content: target.value })}
        />
      </div>
    </>
  );
}
