import './workflows.css';
import { Network, Route, Workflow } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useSearchParams } from 'react-router';
import { useFollowed } from '../api/queries.ts';
import type { CatalogHealth, WorkflowHealth, WorkflowSummary } from '../api/types.ts';
import { count } from '../ui/format.ts';
import { Page } from '../ui/Parts.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { workflowAddress } from './address.ts';
import { Tags } from './Tags.tsx';

const SCOPES: WorkflowSummary['scope'][] = ['project', 'global', 'package', 'bundled'];

function Badges({ health }: { health: WorkflowHealth }): ReactNode {
  const { errors, warnings, lacks } = health;
  return (
    <>
      {errors > 0 && (
        <span className="badge" data-tone="error">
          {count(errors, 'error')}
        </span>
      )}
      {warnings > 0 && (
        <span className="badge" data-tone="warning">
          {count(warnings, 'warning')}
        </span>
      )}
      {lacks && (
        <span className="badge" data-tone="warning">
          {lacks === 'agent' ? 'needs an agent' : 'cannot run here'}
        </span>
      )}
    </>
  );
}

function Row({ workflow, health }: { workflow: WorkflowSummary; health?: WorkflowHealth }): ReactNode {
  const { name, description, shape, scope, status, problem, tags = [] } = workflow;
  const Icon = shape === 'graph' ? Network : Route;
  return (
    <li>
      <Link to={workflowAddress(workflow)}>
        <Icon className="muted" role="img" aria-label={shape} />
        <span className="main">
          <b>{name}</b>
          <small>{problem ?? (description || 'No description')}</small>
        </span>
        <span className="row badges">
          <Tags tags={tags} />
          {health && <Badges health={health} />}
          {status === 'draft' && (
            <span className="badge" data-tone="info">
              draft
            </span>
          )}
          <span className="badge">{scope}</span>
        </span>
      </Link>
    </li>
  );
}

export function CatalogPage(): ReactNode {
  const catalog = useFollowed<WorkflowSummary[]>(['workflows'], { shadowed: true });
  const checked = useFollowed<CatalogHealth>(['diagnostics'], { shadowed: true }).data?.workflows ?? [];
  const healthOf = new Map(checked.map((health) => [health.file, health]));
  const [search, setSearch] = useSearchParams();
  const words = search.get('q') ?? '';
  const matches = ({ name, description, tags = [] }: WorkflowSummary): boolean =>
    [name, description, ...tags.map((tag) => `#${tag}`)].join(' ').toLowerCase().includes(words.trim().toLowerCase());

  function list(workflows: WorkflowSummary[]): ReactNode {
    if (workflows.length === 0) {
      return (
        <Empty icon={Workflow} title="No workflows yet">
          <code>tramline init</code> writes a first one into the project.
        </Empty>
      );
    }
    const shown = SCOPES.flatMap((scope) => workflows.filter((workflow) => workflow.scope === scope)).filter(matches);
    if (shown.length === 0) return <Empty title="No workflow matches" />;
    return (
      <ul className="card list" aria-label="Workflows">
        {shown.map((workflow) => (
          <Row key={workflow.file} workflow={workflow} health={healthOf.get(workflow.file)} />
        ))}
      </ul>
    );
  }

  const tools = (
    <input
      type="search"
      aria-label="Filter the workflows"
      placeholder="Filter"
      defaultValue={words}
      onChange={({ target }) => setSearch(target.value ? { q: target.value } : {}, { replace: true })}
    />
  );
  return (
    <Page title="Workflows" tools={tools}>
      <Loaded result={catalog}>{list}</Loaded>
    </Page>
  );
}
