import { keepPreviousData } from '@tanstack/react-query';
import { ChevronRight, ChevronsLeft, History } from 'lucide-react';
import type { ReactNode } from 'react';
import { Link, useNavigate, useSearchParams } from 'react-router';
import { address, type Query } from '../api/client.ts';
import { POLL_MS, useApi } from '../api/queries.ts';
import type { ProjectSummary, RunStatus, RunSummary } from '../api/types.ts';
import { runAddress, shortId } from '../run/address.ts';
import { cost, lastSegment } from '../ui/format.ts';
import { Outcome } from '../ui/Outcome.tsx';
import { Page } from '../ui/Parts.tsx';
import { Empty, Loaded } from '../ui/States.tsx';
import { ScriptedBadge, StatusIcon } from '../ui/Status.tsx';
import { Ago, Elapsed } from '../ui/Time.tsx';
import { useCatalog } from '../workflows/address.ts';

const PAGE_SIZE = 25;
const STATUSES: RunStatus[] = ['running', 'paused', 'succeeded', 'failed', 'cancelled'];

function Row({ run, here }: { run: RunSummary; here: string | undefined }): ReactNode {
  const asleep = run.wakesAt ? `Asleep until ${new Date(run.wakesAt).toLocaleString()}` : 'Asleep';
  const note = run.asleep ? asleep : run.status === 'paused' ? 'Waiting for approval' : run.error;
  return (
    <li>
      <Link to={runAddress(run.id)}>
        <StatusIcon status={run.status} />
        <span className="main">
          <b>{run.workflow}</b>
          <small>
            <span className="mono">{shortId(run.id)}</span>
            {here && run.project !== here && ` · in ${lastSegment(run.project)}`}
            {note && ` · ${note}`}
          </small>
        </span>
        {run.scripted && <ScriptedBadge />}
        <span className="figure wide-only">{run.usage.costUsd !== null && cost(run.usage.costUsd)}</span>
        <span className="figure wide-only">
          <Elapsed from={run.startedAt} to={run.endedAt} />
        </span>
        <span className="figure when">
          <Ago at={run.startedAt} />
        </span>
      </Link>
    </li>
  );
}

export function RunsPage(): ReactNode {
  const [search] = useSearchParams();
  const navigate = useNavigate();
  const [workflow = '', status = '', project = '', before = ''] = ['workflow', 'status', 'project', 'before'].map(
    (name) => search.get(name) ?? '',
  );
  const filter = { workflow, status, project };
  const here = useApi<{ project: string }>(['server']).data?.project;
  const catalog = useCatalog();
  const projects = useApi<ProjectSummary[]>(['projects']).data ?? [];
  // One more than a page says whether there is another.
  const result = useApi<RunSummary[]>(
    ['runs'],
    { ...filter, before, limit: PAGE_SIZE + 1 },
    { refetchInterval: POLL_MS, placeholderData: keepPreviousData },
  );
  const names = new Set([
    workflow,
    ...(!project || project === here ? catalog.map(({ name }) => name) : []),
    ...projects.flatMap((known) => (!project || project === known.project ? known.workflows : [])),
    ...(result.data ?? []).map((run) => run.workflow),
  ]);
  const others = [...new Set([...projects.map((known) => known.project), project])].filter(
    (path) => path && path !== here,
  );
  const nameOf = (path: string): string =>
    others.some((other) => other !== path && lastSegment(other) === lastSegment(path)) ? path : lastSegment(path);
  const changed = (change: Query): string => address(['runs'], { ...filter, ...change });

  const tools = (
    <search className="row">
      <select
        aria-label="Workflow"
        value={workflow}
        onChange={({ target }) => navigate(changed({ workflow: target.value }))}
      >
        <option value="">All workflows</option>
        {[...names]
          .filter(Boolean)
          .sort()
          .map((name) => (
            <option key={name}>{name}</option>
          ))}
      </select>
      <select aria-label="Status" value={status} onChange={({ target }) => navigate(changed({ status: target.value }))}>
        <option value="">Any status</option>
        {STATUSES.map((name) => (
          <option key={name}>{name}</option>
        ))}
      </select>
      <select
        aria-label="Project"
        value={project}
        onChange={({ target }) => navigate(changed({ project: target.value }))}
      >
        <option value="">All projects</option>
        {here && <option value={here}>This project</option>}
        {others.map((path) => (
          <option key={path} value={path}>
            {nameOf(path)}
          </option>
        ))}
      </select>
    </search>
  );

  const empty =
    workflow || status || project || before ? (
      <Empty title="No runs match">
        <Link to="/runs">Clear the filters</Link>
      </Empty>
    ) : (
      <Empty icon={History} title="No runs yet">
        <p>
          Runs appear here however they were started: with <code>tramline run</code>, from your agent, or from this app.
        </p>
        <Link className="button primary" to="/workflows">
          Choose a workflow
        </Link>
      </Empty>
    );

  return (
    <Page title="Runs" tools={tools}>
      <Outcome />
      <Loaded result={result}>
        {(runs) =>
          runs.length === 0 ? (
            empty
          ) : (
            <>
              <ul className="card list" aria-label="Runs">
                {runs.slice(0, PAGE_SIZE).map((run) => (
                  <Row key={run.id} run={run} here={here} />
                ))}
              </ul>
              <nav className="row end" aria-label="Paging">
                {before && (
                  <Link className="button" to={changed({})}>
                    <ChevronsLeft /> Newest
                  </Link>
                )}
                {runs.length > PAGE_SIZE && (
                  <Link className="button" to={changed({ before: runs[PAGE_SIZE - 1]?.id })}>
                    Older <ChevronRight />
                  </Link>
                )}
              </nav>
            </>
          )
        }
      </Loaded>
    </Page>
  );
}
