import { Play, RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/action.ts';
import { type ApiError, post } from '../api/client.ts';
import type { RunRecord } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { useOutcome } from '../ui/Outcome.tsx';
import { Consent, consentIn } from './Consent.tsx';

/** Resumes the run, or with `from` runs that node and all below it again. */
export function Resume({ run, from }: { run: RunRecord; from?: string }): ReactNode {
  const [asking, setAsking] = useState(false);
  const [restore, setRestore] = useState(false);
  const tell = useOutcome();
  const [refused, setRefused] = useState(false);
  const resume = useAction(async (form: FormData) => {
    const body = { from, restore, ...consentIn(form) };
    const { notices } = await post<{ notices: string[] }>(['runs', run.id, 'resume'], body);
    await tell({ notices });
  });
  function close(): void {
    setAsking(false);
    setRefused(false);
    setRestore(false);
    resume.reset();
  }
  function onError({ status }: ApiError): void {
    setAsking(true);
    if (status === 409) setRefused(true);
  }
  const send = (form: FormData): void => resume.mutate(form, { onSuccess: close, onError });
  return (
    <>
      {from === undefined ? (
        <Action className="button primary" busy={resume.isPending} onClick={() => send(new FormData())}>
          <Play /> Resume
        </Action>
      ) : (
        <Action className="button small" onClick={() => setAsking(true)}>
          <RotateCcw /> Run again from here
        </Action>
      )}
      {from === undefined && run.checkpoints && (
        <Action
          className="button"
          onClick={() => {
            setRestore(true);
            setAsking(true);
          }}
        >
          <RotateCcw /> Restore and resume
        </Action>
      )}
      {asking && (
        <Dialog
          title={from === undefined ? 'Resume this run' : `Run again from ${from}?`}
          confirm={from === undefined ? 'Resume' : 'Run again'}
          pending={resume.isPending}
          error={resume.error}
          onConfirm={send}
          onClose={close}
        >
          {from !== undefined && (
            <p className="muted">This node and everything below it run again, from the workflow's file as it is now.</p>
          )}
          {run.checkpoints && (
            <label className="choice">
              <input type="checkbox" checked={restore} onChange={({ target }) => setRestore(target.checked)} />
              <span>
                First restore the files to how they were before{' '}
                {from === undefined ? 'the nodes that did not finish' : 'this node'}.{' '}
                <span className="muted">If you have changed one of them since, nothing happens.</span>
              </span>
            </label>
          )}
          {refused && <Consent run={run.id} />}
        </Dialog>
      )}
    </>
  );
}
