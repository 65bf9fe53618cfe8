import { Trash2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/action.ts';
import { ApiError, post } from '../api/client.ts';
import type { Pruned, RunRecord } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { useOutcome } from '../ui/Outcome.tsx';
import { shortId } from './address.ts';

/** Prunes one run. Work that only its worktree has is given up in a second step, after the refusal has been read. */
export function Delete({ run }: { run: RunRecord }): ReactNode {
  const [asking, setAsking] = useState(false);
  const [mayForce, setMayForce] = useState(false);
  const tell = useOutcome();
  const prune = (body: object): Promise<Pruned> => post(['runs', run.id, 'prune'], body);
  const remove = useAction(async (force: boolean) => {
    const [kept] = (await prune({ force })).kept;
    if (!kept) return tell({ done: [`Deleted the run ${shortId(run.id)} of ${run.workflow}.`] }, '/runs');
    setMayForce((await prune({ force: true, dryRun: true })).kept.length === 0);
    throw new ApiError(409, `The run was kept, because ${kept.why}.`);
  });
  function close(): void {
    setAsking(false);
    setMayForce(false);
    remove.reset();
  }
  return (
    <>
      <Action className="button" aria-label="Delete run" title="Delete run" onClick={() => setAsking(true)}>
        <Trash2 />
      </Action>
      {asking && (
        <Dialog
          title="Delete this run?"
          confirm="Delete the run"
          danger
          pending={remove.isPending}
          error={remove.error}
          onConfirm={(form) => remove.mutate(form.has('force'))}
          onClose={close}
        >
          <p className="muted">
            Its record, logs, artifacts{run.worktree && ', worktree'} and checkpoints are deleted for good. The files in
            your checkout stay as they are.
          </p>
          {mayForce && (
            <label className="choice">
              <input type="checkbox" name="force" /> Also delete the work that only its worktree has
            </label>
          )}
        </Dialog>
      )}
    </>
  );
}
