import { Sleeping } from './Sleeping.tsx';
import './run.css';
import { ChartGantt, ChevronRight, FileDiff, Info, Lightbulb, Network, Package } from 'lucide-react';
import { Fragment, type ReactNode } from 'react';
import { Link, useNavigate, useParams, useSearchParams } from 'react-router';
import { ahead } from '../api/ahead.ts';
import { useFeed } from '../api/feed.ts';
import { POLL_MS, type Result, useApi, useInbox } from '../api/queries.ts';
import type { Artifact, RunRecord } from '../api/types.ts';
import { ChangesView } from '../changes/ChangesView.tsx';
import { Graph } from '../graph/Graph.tsx';
import { Gates } from '../inbox/Gates.tsx';
import { Outcome } from '../ui/Outcome.tsx';
import { type Tab, Tabs, Title } from '../ui/Parts.tsx';
import { Loaded, Notice } from '../ui/States.tsx';
import { Artifacts } from './Artifacts.tsx';
import { levelsOf, runAddress, type View } from './address.ts';
import { Details } from './Details.tsx';
import { ExplanationView } from './ExplanationView.tsx';
import { NodePanel } from './NodePanel.tsx';
import { RunHeader } from './RunHeader.tsx';
import { Timeline } from './Timeline.tsx';

/** An ended run has no feed, yet another process can resume it. */
const RECHECK_MS = 4000;

function useRecord(id: string, scope: string): Result<RunRecord> {
  return useApi(['runs', id], { scope, brief: true }, { refetchInterval: RECHECK_MS });
}

/** Until the person picks a node, the page shows the one that they most likely came for. */
function nodeOfInterest({ nodes, outline, status, shape }: RunRecord): string | undefined {
  const paused = nodes.findLast((node) => node.status === 'paused');
  const before = shape === 'flow' ? nodes.at(-2)?.id : outline.find(({ id }) => id === paused?.id)?.dependsOn?.at(-1);
  const done = nodes.filter((node) => node.status === 'succeeded');
  return (
    (status === 'failed' ? nodes.findLast((node) => node.status === 'failed')?.id : undefined) ??
    (paused && (paused.children ? paused.id : (before ?? paused.id))) ??
    nodes.find((node) => node.status === 'running')?.id ??
    nodes.find((node) => node.status === 'cancelled' && node.startedAt)?.id ??
    done.findLast((node) => node.endedAt)?.id ??
    outline[0]?.id
  );
}

function Levels({ root, view }: { root: RunRecord; view: View }): ReactNode {
  if (!view.scope) return null;
  return (
    <nav className="levels" aria-label="Child runs">
      <Link to={runAddress(root.id, { tab: view.tab })}>{root.workflow}</Link>
      {levelsOf(view.scope).map(({ scope, name }) => (
        <Fragment key={scope}>
          <ChevronRight />
          <Link
            to={runAddress(root.id, { tab: view.tab, scope })}
            aria-current={scope === view.scope ? 'page' : undefined}
          >
            {name}
          </Link>
        </Fragment>
      ))}
    </nav>
  );
}

/** `run` is the root itself, or the child that has been opened. */
function Panes({ root, run, view }: { root: RunRecord; run: RunRecord; view: View }): ReactNode {
  const navigate = useNavigate();
  // Writing a file makes no event.
  const refetchInterval = root.status === 'running' && POLL_MS / 2;
  const artifacts = useApi<Artifact[]>(['runs', root.id, 'artifacts'], {}, { refetchInterval });
  const selected = view.node ?? nodeOfInterest(run);
  const select = (node: string, visit?: number): void =>
    void navigate(runAddress(root.id, { ...view, node, visit }), { replace: true });
  const tabs: Tab[] = [
    { path: '', label: 'Graph', icon: Network },
    { path: 'timeline', label: 'Timeline', icon: ChartGantt },
    ...(root.checkpoints ? [{ path: 'changes', label: 'Changes', icon: FileDiff }] : []),
    { path: 'explanation', label: 'Explanation', icon: Lightbulb },
    { path: 'artifacts', label: 'Artifacts', icon: Package, count: artifacts.data?.length },
    { path: 'details', label: 'Details', icon: Info },
  ];

  function content(): ReactNode {
    switch (view.tab) {
      case 'timeline':
        return <Timeline run={run} selected={selected} visit={view.visit} onSelect={select} />;
      case 'changes':
        return <ChangesView root={root} run={run} view={view} />;
      case 'explanation':
        return <ExplanationView record={run} view={view} />;
      case 'artifacts':
        return <Loaded result={artifacts}>{(files) => <Artifacts run={root.id} files={files} />}</Loaded>;
      case 'details':
        return <Details run={run} />;
      default:
        return (
          <Graph
            outline={run.outline}
            run={run}
            selected={selected}
            chosen={view.node !== undefined}
            onSelect={select}
          />
        );
    }
  }

  // A diff needs the panel's room. Its tab opens on the whole run, whichever node is selected.
  const isWide = view.tab === 'changes';
  const tabAddress = (tab: string): string =>
    runAddress(root.id, tab === 'changes' ? { tab, scope: view.scope } : { ...view, tab, against: undefined });
  return (
    <div className="panes" data-wide={isWide}>
      <div className="card pane">
        <Tabs tabs={tabs} current={view.tab ?? ''} to={tabAddress} />
        <Levels root={root} view={view} />
        {content()}
      </div>
      {selected !== undefined && !isWide && (
        <NodePanel root={root} run={run} view={{ ...view, node: selected }} onSelect={select} />
      )}
    </div>
  );
}

function RunView({ root, view }: { root: RunRecord; view: View }): ReactNode {
  const { lost, recent } = useFeed(root);
  const gates = useInbox().data?.filter(({ run }) => run === root.id) ?? [];
  const shown = useRecord(root.id, view.scope ?? '');
  return (
    <div className="workbench">
      <Title text={`${root.workflow} ${root.status}`} />
      <RunHeader run={root} lost={lost} />
      {/* Above the notices, which come and go and would move its buttons. */}
      <Gates open={gates} inRun />
      <Sleeping run={root} />
      {root.error && <Notice tone={root.status === 'failed' ? 'error' : 'info'}>{root.error}</Notice>}
      <Outcome />
      {root.drive === 'agent' && root.status === 'running' && (
        <Notice tone="info">The agent in a chat is driving this run, and takes each step when it is ready.</Notice>
      )}
      <Loaded result={shown}>
        {(run) => <Panes key={run.scope} root={root} run={ahead(run, recent)} view={view} />}
      </Loaded>
    </div>
  );
}

export function RunPage(): ReactNode {
  const { id = '', tab } = useParams();
  const [search] = useSearchParams();
  const visit = search.has('visit') ? Number(search.get('visit')) : undefined;
  const [scope, node, against] = ['scope', 'node', 'against'].map((name) => search.get(name) ?? undefined);
  const view = { tab, scope, node, visit, against };
  // The address may hold only a prefix, and the feed refreshes what is cached under the whole id.
  const wholeId = useApi<RunRecord>(['runs', id], { scope: '', brief: true }).data?.id ?? id;
  return <Loaded result={useRecord(wholeId, '')}>{(root) => <RunView key={root.id} root={root} view={view} />}</Loaded>;
}
