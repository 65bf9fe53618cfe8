// Applying a run's changes to the checkout, and undoing them. Each acts only on the changes that its dialog listed.
import { GitMerge, Undo2 } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/action.ts';
import { get, post } from '../api/client.ts';
import type { Applied, Changes, RunRecord, SeenChanges, Undone } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { count } from '../ui/format.ts';
import { useOutcome } from '../ui/Outcome.tsx';
import { FileNames, Summary } from './Counts.tsx';

interface ConfirmedProps {
  run: RunRecord;
  label: ReactNode;
  title: string;
  confirm: string;
  danger?: boolean;
  /** Gives the sentences that say what it did. */
  act(seen: SeenChanges): Promise<string[]>;
  children: ReactNode;
}

function Confirmed({ run, label, act, children, ...dialog }: ConfirmedProps): ReactNode {
  const tell = useOutcome();
  const [shown, setShown] = useState<Changes>();
  const read = (): Promise<Changes> => get(['runs', run.id, 'changes'], { digest: true, encoding: 'none' });
  const open = useAction(async () => setShown(await read()));
  const action = useAction(async () => {
    // If nothing could be shown, the server refuses the empty digest.
    const done = await act({ digest: shown?.digest ?? '' }).catch(async (error: unknown) => {
      setShown(await read());
      throw error;
    });
    await tell({ done });
    close();
  });
  function close(): void {
    setShown(undefined);
    open.reset();
    action.reset();
  }
  return (
    <>
      <Action className="button" busy={open.isPending} onClick={() => open.mutate()}>
        {label}
      </Action>
      {(shown || open.error) && (
        <Dialog
          {...dialog}
          pending={action.isPending}
          error={action.error ?? open.error}
          onConfirm={() => action.mutate()}
          onClose={close}
        >
          <p className="muted">{children}</p>
          {shown && (
            <div className="section">
              <Summary files={shown.files} />
              <FileNames files={shown.files} />
            </div>
          )}
        </Dialog>
      )}
    </>
  );
}

export function Apply({ run }: { run: RunRecord }): ReactNode {
  async function act(seen: SeenChanges): Promise<string[]> {
    const { files, notices } = await post<Applied>(['runs', run.id, 'apply'], seen);
    const done = files.length
      ? `Applied ${count(files.length, 'file')} to your checkout.`
      : 'There was nothing to apply.';
    return [done, ...notices];
  }
  return (
    <Confirmed
      run={run}
      act={act}
      title="Apply these changes to your checkout?"
      confirm="Apply"
      label={
        <>
          <GitMerge /> Apply changes
        </>
      }
    >
      They are merged with your own work, and left uncommitted. If they conflict with it, nothing is changed.
    </Confirmed>
  );
}

export function Undo({ run }: { run: RunRecord }): ReactNode {
  const act = async (seen: SeenChanges): Promise<string[]> =>
    (await post<Undone>(['runs', run.id, 'undo'], seen)).notices;
  return (
    <Confirmed
      run={run}
      act={act}
      title="Undo all that this run changed?"
      confirm="Undo"
      danger
      label={
        <>
          <Undo2 /> Undo changes
        </>
      }
    >
      These files {run.worktree ? "of the run's worktree, not of your checkout, " : ''}go back to how they were before
      it, as does the branch if it made commits. If you have changed one of them since, nothing is undone.
    </Confirmed>
  );
}
