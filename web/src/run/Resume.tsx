import { Play, RotateCcw } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useNavigate } from 'react-router';
import { useAction } from '../api/action.ts';
import { type ApiError, post } from '../api/client.ts';
import { useApi } from '../api/queries.ts';
import type { RunRecord } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';

const CHOICES = [
  ['', 'Not decided'],
  ['assumeDone', 'It is done: do not run it again'],
  ['rerun', 'Run it again'],
];

/** Resuming refuses to repeat an irreversible node until the person has said what became of it. */
function Consent({ run }: { run: string }): ReactNode {
  const started = useApi<string[]>(['runs', run, 'irreversible']).data ?? [];
  return started.map((node) => (
    <label key={node} className="field">
      <span>
        <code>{node}</code> is irreversible and has already started
      </span>
      <select name={node}>
        {CHOICES.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  ));
}

/** Resumes the run, or with `from` runs that node and all below it again. */
export function Resume({ run, from }: { run: RunRecord; from?: string }): ReactNode {
  const [asking, setAsking] = useState(false);
  const navigate = useNavigate();
  const [refused, setRefused] = useState(false);
  const resume = useAction(async (form: FormData) => {
    const chosen = (choice: string): string[] =>
      [...form].filter(([, value]) => value === choice).map(([node]) => node);
    const body = { node: from, rerun: chosen('rerun'), assumeDone: chosen('assumeDone') };
    const { notices } = await post<{ notices: string[] }>(['runs', run.id, 'resume'], body);
    // This button is gone once the run is going again, so the page shows them.
    await navigate(location.pathname + location.search, { replace: true, state: { notices } });
  });
  function close(): void {
    setAsking(false);
    setRefused(false);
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
          {refused && <Consent run={run.id} />}
        </Dialog>
      )}
    </>
  );
}
