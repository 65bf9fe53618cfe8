import { Ban, LoaderCircle } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link } from 'react-router';
import { useAction } from '../api/action.ts';
import { address, post } from '../api/client.ts';
import type { RunRecord } from '../api/types.ts';
import { Apply, Undo } from '../changes/FileActions.tsx';
import { Action } from '../ui/Action.tsx';
import { Copy } from '../ui/Copy.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { cost, duration, lastSegment, tokens } from '../ui/format.ts';
import { Fact } from '../ui/Parts.tsx';
import { ScriptedBadge, StatusBadge } from '../ui/Status.tsx';
import { Ago, Elapsed } from '../ui/Time.tsx';
import { runAddress, shortId } from './address.ts';
import { Delete } from './Delete.tsx';
import { Resume } from './Resume.tsx';

function Cancel({ run }: { run: RunRecord }): ReactNode {
  const [asking, setAsking] = useState(false);
  const cancel = useAction((message: string) => post(['runs', run.id, 'cancel'], { message: message || undefined }));
  return (
    <>
      <Action className="button danger" onClick={() => setAsking(true)}>
        <Ban /> Cancel run
      </Action>
      {asking && (
        <Dialog
          title="Cancel this run?"
          confirm="Cancel the run"
          danger
          pending={cancel.isPending}
          error={cancel.error}
          onConfirm={(form) => cancel.mutate(String(form.get('reason')).trim())}
          onClose={() => setAsking(false)}
        >
          <p className="muted">
            Its commands and agents are stopped. What has finished is kept, and you can resume it later.
          </p>
          <input name="reason" aria-label="Reason" placeholder="Reason (optional)" />
        </Dialog>
      )}
    </>
  );
}

export function RunHeader({ run, lost }: { run: RunRecord; lost: boolean }): ReactNode {
  const { id, workflow, status, startedAt, endedAt, definitionHash, usage, project, forkedFrom } = run;
  return (
    <header className="run-header">
      <div className="heading">
        <div className="row">
          <h1>{workflow}</h1>
          <span role="status" aria-label="Run status">
            <StatusBadge status={status} />
          </span>
          {run.scripted && <ScriptedBadge />}
          {lost && (
            <span className="badge" data-tone="warning" role="status">
              <LoaderCircle className="spin" /> Reconnecting
            </span>
          )}
        </div>
        <p className="muted row tight">
          <span className="mono" title={id}>
            {shortId(id)}
          </span>
          <Copy text={id} what="the run's id" />
          <span>
            started <Ago at={startedAt} /> in <span title={project}>{lastSegment(project)}</span> ·{' '}
            <Link to={address(['runs'], { workflow, project })}>all its runs</Link>
            {run.trigger && (
              <>
                {' · by '}
                <Link to="/triggers">the trigger {run.trigger.name}</Link>
              </>
            )}
            {forkedFrom && (
              <>
                {' · '}
                <Link to={runAddress(forkedFrom.run, { node: forkedFrom.node })}>
                  a fork of {shortId(forkedFrom.run)}
                </Link>
                {' · '}
                <Link to={runAddress(id, { tab: 'changes', against: forkedFrom.run })}>compare their files</Link>
              </>
            )}
          </span>
        </p>
      </div>
      <dl className="figures">
        <Fact name="Wall clock">{endedAt ? duration(run.wallMs) : <Elapsed from={startedAt} to={null} />}</Fact>
        {run.waitedMs >= 1000 && <Fact name="Waiting">{duration(run.waitedMs)}</Fact>}
        <Fact name="Critical path">{duration(run.criticalPathMs)}</Fact>
        <Fact name="Cost">
          <span title={tokens(usage) ?? 'No provider reported any'}>{cost(usage.costUsd)}</span>
        </Fact>
        <Fact name="Definition">
          <span className="mono" title={definitionHash}>
            {definitionHash.slice(0, 8)}
          </span>
        </Fact>
      </dl>
      <div className="row">
        {run.checkpoints && endedAt && (run.worktree || run.onCluster) && <Apply run={run} />}
        {run.checkpoints && endedAt && !run.onCluster && <Undo run={run} />}
        {(status === 'running' || status === 'paused') && <Cancel run={run} />}
        {(status === 'failed' || status === 'cancelled') && <Resume run={run} />}
        {endedAt && !run.onCluster && <Delete run={run} />}
      </div>
    </header>
  );
}
