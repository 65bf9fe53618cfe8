import { GitFork } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/action.ts';
import { post } from '../api/client.ts';
import type { RunRecord } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { asText } from '../ui/format.ts';
import { useOutcome } from '../ui/Outcome.tsx';
import { useStored } from '../ui/stored.ts';
import { runAddress } from './address.ts';
import { Consent, consentIn } from './Consent.tsx';

/** Only what the person changed is sent, because an input that is shown masked must keep its real value. */
interface Entered {
  provider?: string;
  model?: string;
  inputs?: Record<string, string>;
}

export function Fork({ run, from, name }: { run: RunRecord; from: string; name: string }): ReactNode {
  const [asking, setAsking] = useState(false);
  const [refused, setRefused] = useState(false);
  const [entered = {}, store] = useStored<Entered>(sessionStorage, `fork ${run.id}`);
  const tell = useOutcome();
  const fork = useAction(async (form: FormData) => {
    const body = { from, ...entered, ...consentIn(form) };
    const { id, notices } = await post<RunRecord & { notices: string[] }>(['runs', run.id, 'fork'], body);
    await tell({ notices }, runAddress(id));
  });
  function close(): void {
    setAsking(false);
    setRefused(false);
    fork.reset();
  }
  const typed = new Map(Object.entries(entered.inputs ?? {}));
  return (
    <>
      <Action className="button small" onClick={() => setAsking(true)}>
        <GitFork /> Fork from here
      </Action>
      {asking && (
        <Dialog
          title={`Fork from ${name}?`}
          confirm="Start the fork"
          pending={fork.isPending}
          error={fork.error}
          onConfirm={(form) => fork.mutate(form, { onError: ({ status }) => status === 409 && setRefused(true) })}
          onClose={close}
        >
          <p className="muted">
            A new run starts in a new worktree, with the files as they were before this node. It runs this node and
            everything below it, from the workflow's file as it is now. This run stays as it is.
          </p>
          {(['provider', 'model'] as const).map((field) => (
            <label key={field} className="field">
              {field === 'model' ? 'Model' : 'Provider'} for every agent
              <input
                placeholder="Unchanged"
                value={entered[field] ?? ''}
                onChange={({ target }) => store({ ...entered, [field]: target.value.trim() })}
              />
            </label>
          ))}
          {Object.entries(run.inputs).map(([input, value]) => (
            <label key={input} className="field">
              <span>
                Input <code>{input}</code>
              </span>
              <textarea
                value={typed.get(input) ?? asText(value)}
                onChange={({ target }) => store({ ...entered, inputs: { ...entered.inputs, [input]: target.value } })}
              />
            </label>
          ))}
          {refused && <Consent run={run.id} />}
        </Dialog>
      )}
    </>
  );
}
