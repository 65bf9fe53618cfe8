import { type ReactNode, type SubmitEvent, useId } from 'react';
import type { ApiError } from '../api/client.ts';
import { Action } from './Action.tsx';
import { Refused } from './States.tsx';

interface DialogProps {
  title: string;
  confirm: string;
  danger?: boolean;
  pending: boolean;
  error: ApiError | null;
  onConfirm(form: FormData): void;
  onClose(): void;
  children: ReactNode;
}

function showModal(dialog: HTMLDialogElement | null): void {
  if (dialog && !dialog.open) dialog.showModal();
}

/** A question that must be answered first. The browser's own dialog holds the focus and closes on Escape. */
export function Dialog({
  title,
  confirm,
  danger,
  pending,
  error,
  onConfirm,
  onClose,
  children,
}: DialogProps): ReactNode {
  const titleId = useId();
  function submit(event: SubmitEvent<HTMLFormElement>): void {
    event.preventDefault();
    onConfirm(new FormData(event.currentTarget));
  }
  return (
    <dialog ref={showModal} aria-labelledby={titleId} onClose={onClose}>
      {/* The second half of the double click that opened it is no answer. */}
      <form className="stack" onSubmit={submit} onClickCapture={(event) => event.detail > 1 && event.preventDefault()}>
        <h2 id={titleId}>{title}</h2>
        {children}
        <Refused error={error} />
        <div className="row end">
          <button type="button" className="button" onClick={(event) => event.currentTarget.closest('dialog')?.close()}>
            Back
          </button>
          <Action type="submit" className={`button ${danger ? 'danger solid' : 'primary'}`} busy={pending}>
            {confirm}
          </Action>
        </div>
      </form>
    </dialog>
  );
}
