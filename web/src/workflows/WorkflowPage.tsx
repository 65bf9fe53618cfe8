import './workflows.css';
import { CircleAlert, Code, History, ListChecks, Network } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate, useParams, useSearchParams } from 'react-router';
import { address } from '../api/client.ts';
import { useApi, useFollowed } from '../api/queries.ts';
import type { Plan, WorkflowDetail } from '../api/types.ts';
import { Graph } from '../graph/Graph.tsx';
import { Diagnostics } from '../ui/Diagnostics.tsx';
import { Fact, Section, type Tab, Tabs, Title } from '../ui/Parts.tsx';
import { Empty, Loaded, Notice } from '../ui/States.tsx';
import { whichOf, workflowAddress } from './address.ts';
import { PlanView } from './PlanView.tsx';
import { Publish } from './Publish.tsx';
import { Source } from './Source.tsx';
import { StartForm } from './StartForm.tsx';
import { Tags } from './Tags.tsx';

const TABS: Tab[] = [
  { path: '', label: 'Graph', icon: Network },
  { path: 'plan', label: 'Plan', icon: ListChecks },
  { path: 'source', label: 'Source', icon: Code },
];

/** What would refuse a run here and now, such as a missing agent. */
function Blockers({ plan }: { plan: Plan | undefined }): ReactNode {
  const messages = new Set(plan?.diagnostics.filter(({ blocksRun }) => blocksRun).map(({ message }) => message));
  return [...messages].map((message) => (
    <Notice key={message} tone="warning">
      A run would be refused now. {message}
    </Notice>
  ));
}

/** Whether the file has changed while its page was open. Publishing changes it too, and is no surprise. */
function useHasChanged({ programHash, status }: WorkflowDetail): boolean {
  const [first, setFirst] = useState({ programHash, status });
  if (first.status === 'draft' && status === 'published') setFirst({ programHash, status });
  return programHash !== first.programHash;
}

function WorkflowView({ workflow }: { workflow: WorkflowDetail }): ReactNode {
  const { name, description, shape, scope, status, ok, file, definitionHash, diagnostics, outline } = workflow;
  const { tab = '' } = useParams();
  const [search] = useSearchParams();
  const node = search.get('node') ?? undefined;
  const hasChanged = useHasChanged(workflow);
  // The hash is in the key, so that the plan on the page is never that of an earlier text.
  const queryKey = ['plan', file, workflow.programHash];
  const plan = useApi<Plan>(['workflows', name, 'plan'], whichOf(workflow), { queryKey, enabled: ok });
  const navigate = useNavigate();
  const to = (path: string, id?: string): string => workflowAddress(workflow, path, { node: id });

  const Next = status === 'draft' ? Publish : StartForm;

  function view(): ReactNode {
    if (tab === 'source') return <Source workflow={workflow} node={node} line={Number(search.get('line'))} />;
    if (tab === 'plan' && ok) return <PlanView result={plan} node={node} />;
    if (outline.length > 0) return <Graph outline={outline} onSelect={(id) => navigate(to('plan', id))} />;
    return (
      <Empty icon={CircleAlert} title="There is no graph or plan until the errors are fixed">
        <Link to={to('source')}>See them in the source</Link>
      </Empty>
    );
  }

  return (
    <div className="workbench">
      <Title text={name} />
      <header className="row spread">
        <div className="heading">
          <div className="row">
            <h1>{name}</h1>
            <span className="badge">{shape}</span>
            <span className="badge">{scope}</span>
            {status === 'draft' && (
              <span className="badge" data-tone="info">
                draft
              </span>
            )}
            <Tags tags={workflow.tags} />
          </div>
          <p className="muted description">{description}</p>
        </div>
        <Link className="button" to={address(['runs'], { workflow: name })}>
          <History /> Its runs
        </Link>
      </header>
      <div className="panes">
        <div className="card pane">
          <Tabs tabs={TABS} current={tab} to={(path) => to(path, node)} />
          {view()}
        </div>
        <aside className="card side stack" aria-label="About the workflow">
          <h2 className="unseen">About the workflow</h2>
          {!ok && <Notice tone="error">This workflow cannot run until its errors are fixed.</Notice>}
          {ok && hasChanged && (
            <Notice tone="info">
              The workflow has changed since you opened this page, which now shows it as it is.
            </Notice>
          )}
          <Blockers plan={plan.data} />
          {ok && <Next workflow={workflow} hasChanged={hasChanged} />}
          {diagnostics.length > 0 && (
            <Section title="Diagnostics">
              <Diagnostics diagnostics={diagnostics} />
            </Section>
          )}
          <dl className="facts lined">
            <Fact name="File">
              <span className="mono">{file}</span>
            </Fact>
            <Fact name="Definition">
              {definitionHash && (
                <span className="mono" title={definitionHash}>
                  {definitionHash.slice(0, 12)}
                </span>
              )}
            </Fact>
            <Fact name="Snapshot">{workflow.snapshot && <Link to="/board">{workflow.snapshot}</Link>}</Fact>
          </dl>
        </aside>
      </div>
    </div>
  );
}

export function WorkflowPage(): ReactNode {
  const { name = '' } = useParams();
  const draft = useSearchParams()[0].get('draft');
  return (
    <Loaded result={useFollowed<WorkflowDetail>(['workflows', name], { draft })}>
      {(found) => <WorkflowView key={found.file} workflow={found} />}
    </Loaded>
  );
}
