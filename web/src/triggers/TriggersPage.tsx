import './triggers.css';
import { AlarmClock, Power } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { useAction } from '../api/action.ts';
import { apiAddress, request } from '../api/client.ts';
import { useFollowed } from '../api/queries.ts';
import type { TriggerSummary } from '../api/types.ts';
import { Action } from '../ui/Action.tsx';
import { Dialog } from '../ui/Dialog.tsx';
import { lastSegment } from '../ui/format.ts';
import { Page } from '../ui/Parts.tsx';
import { Empty, Loaded, Notice } from '../ui/States.tsx';
import { TriggerRow } from './TriggerRow.tsx';

function Disable({ workflow, project }: TriggerSummary): ReactNode {
  const [asking, setAsking] = useState(false);
  const disable = useAction(() => request(apiAddress(['triggers', workflow], { project }), { method: 'DELETE' }));
  return (
    <>
      <Action className="button danger" onClick={() => setAsking(true)}>
        <Power /> Disable
      </Action>
      {asking && (
        <Dialog
          title={`Disable ${workflow}?`}
          confirm="Disable it"
          danger
          pending={disable.isPending}
          error={disable.error}
          onConfirm={() => disable.mutate()}
          onClose={() => setAsking(false)}
        >
          <p className="muted">
            Its triggers stop, and what is queued is dropped. Its runs are left alone. It can be enabled again only in a
            terminal.
          </p>
        </Dialog>
      )}
    </>
  );
}

function EnabledWorkflow({ first, triggers }: { first: TriggerSummary; triggers: TriggerSummary[] }): ReactNode {
  const { workflow, project, follow, changed } = first;
  return (
    <section className="card enabled" aria-label={`${workflow} in ${project}`}>
      <header className="row spread">
        <div>
          <h2>{workflow}</h2>
          <small className="muted">
            in <span title={project}>{lastSegment(project)}</span>
            {follow && ' · follows its file'}
          </small>
        </div>
        <Disable {...first} />
      </header>
      {changed && (
        <Notice tone="warning">
          Its files have changed. Runs use them as they were, until you run <code>tramline enable</code> again.
        </Notice>
      )}
      {triggers.map((trigger) => (
        <TriggerRow key={trigger.name} trigger={trigger} />
      ))}
    </section>
  );
}

const addressOf = ({ project, workflow }: TriggerSummary): string => JSON.stringify([project, workflow]);

export function TriggersPage(): ReactNode {
  return (
    <Page title="Triggers">
      <Loaded result={useFollowed<TriggerSummary[]>(['triggers'])}>
        {(all) =>
          all.length === 0 ? (
            <Empty icon={AlarmClock} title="No workflow is enabled">
              Add <code>triggers</code> to a workflow and run <code>tramline enable WORKFLOW</code>, and it starts by
              itself: at set times, for what a command finds, or from a webhook.
            </Empty>
          ) : (
            [...new Map(all.map((one) => [addressOf(one), one]))].map(([address, first]) => (
              <EnabledWorkflow key={address} first={first} triggers={all.filter((one) => addressOf(one) === address)} />
            ))
          )
        }
      </Loaded>
    </Page>
  );
}
