import { Upload } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate } from 'react-router';
import { useAction } from '../api/action.ts';
import { post } from '../api/client.ts';
import type { WorkflowDetail } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Notice, Refused } from '../ui/States.tsx';
import { whichOf, workflowAddress } from './address.ts';

interface PublishProps {
  workflow: WorkflowDetail;
  hasChanged: boolean;
}

export function Publish({ workflow, hasChanged }: PublishProps): ReactNode {
  const { name, programHash, shadowedBy } = workflow;
  const navigate = useNavigate();
  const publish = useAction(async () => {
    await post(['workflows', name, 'publish'], { programHash }, whichOf(workflow));
    if (shadowedBy) await navigate(workflowAddress({ name }), { replace: true });
  });
  return (
    <div className="stack">
      <h2>This is a draft</h2>
      <p className="muted">
        A draft runs only from the command line. Read its source first: once it is published, agents and other workflows
        can start it too.
      </p>
      {shadowedBy && (
        <Notice tone="warning">
          <Link to={workflowAddress({ name })}>A published workflow</Link> has the same name, in {shadowedBy}. Only one
          of the two can run by that name.
        </Notice>
      )}
      <Refused error={publish.error} />
      <Action
        key={programHash}
        className="button primary"
        isNew={hasChanged}
        busy={publish.isPending}
        onClick={() => publish.mutate()}
      >
        <Upload /> Publish
      </Action>
    </div>
  );
}
