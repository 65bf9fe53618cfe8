import { Recalled } from '../memory/Recalled.tsx';
import './node.css';
import { ChevronDown, ChevronUp } from 'lucide-react';
import type { ReactNode } from 'react';
import { useApi } from '../api/queries.ts';
import type { NodeDetail, NodeRecord, RunRecord } from '../api/types.ts';
import { NodeChanges } from '../changes/ChangesView.tsx';
import { Copy } from '../ui/Copy.tsx';
import { answeredHow, cost, count, tokens } from '../ui/format.ts';
import { Fact, Section } from '../ui/Parts.tsx';
import { Loaded } from '../ui/States.tsx';
import { StatusBadge } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { Elapsed } from '../ui/Time.tsx';
import { Well } from '../ui/Well.tsx';
import { Activity } from './Activity.tsx';
import { runAddress, type View } from './address.ts';
import { Children } from './Children.tsx';
import { Fork } from './Fork.tsx';
import { NodeOutput } from './NodeOutput.tsx';
import { Resume } from './Resume.tsx';
import { Why } from './Why.tsx';

interface PanelProps {
  root: RunRecord;
  run: RunRecord;
  view: View & { node: string };
  onSelect(node: string, visit?: number): void;
}

function Facts({ node }: { node: NodeRecord }): ReactNode {
  const { usage, answer, next, agentSession, denials } = node;
  return (
    <dl className="facts across">
      <Fact name="Time">{node.startedAt && <Elapsed from={node.startedAt} to={node.endedAt} />}</Fact>
      <Fact name="Attempts">{node.attempts}</Fact>
      <Fact name="Iterations">{node.iterations}</Fact>
      <Fact name="Cost">{usage.costUsd !== null && cost(usage.costUsd)}</Fact>
      <Fact name="Provider">{node.provider}</Fact>
      <Fact name="Model">{node.model}</Fact>
      <Fact name="Tokens">{tokens(usage)}</Fact>
      <Fact name="Not allowed">
        {denials?.map(({ tool, calls }) => `${tool} (${count(calls, 'call')})`).join(', ')}
      </Fact>
      <Fact name="Session">
        {agentSession && (
          <span title={agentSession.command ?? agentSession.id}>
            {agentSession.id.length > 12 ? `…${agentSession.id.slice(-12)}` : agentSession.id}
            <Copy
              text={agentSession.command ?? agentSession.id}
              what={agentSession.command ? 'the command that takes it over' : 'its id'}
            />
          </span>
        )}
      </Fact>
      <Fact name="Answer">{answer && `${answer.approved ? 'Approved' : 'Rejected'} ${answeredHow(answer)}`}</Fact>
      <Fact name="Verdict">{node.review?.verdict}</Fact>
      <Fact name="Went to">{next && (next.label ? `${next.to} (${next.label})` : next.to)}</Fact>
    </dl>
  );
}

function Visit({ root, run, view, onSelect, detail }: PanelProps & { detail: NodeDetail }): ReactNode {
  const { node, visits, events } = detail;
  const { tab, scope } = view;
  return (
    <>
      {visits.length > 1 && (
        <select
          aria-label="Visit"
          value={node.visit}
          onChange={({ target }) => onSelect(node.id, Number(target.value))}
        >
          {visits.map(({ visit, status }, index) => (
            <option key={visit} value={visit}>
              Visit {index + 1} of {visits.length}: {status}
            </option>
          ))}
        </select>
      )}
      {node.status !== 'skipped' && <Facts node={node} />}
      <Why node={node} linkTo={(id) => runAddress(root.id, { tab, scope, node: id })} />
      {node.children && (
        <Children runs={node.children} linkTo={(child) => runAddress(root.id, { tab, scope: child })} />
      )}
      {node.summary && (
        <Section title="Summary">
          <p className="description">{node.summary}</p>
        </Section>
      )}
      {node.status !== 'skipped' && <NodeOutput key={node.visit} run={root.id} scope={run.scope} node={node} />}
      <NodeChanges root={root} run={run} node={node} />
      {node.prompt !== null && (
        <Section title="Prompt" tools={<Copy text={node.prompt} what="the prompt" />}>
          <Well short>
            <Text text={node.prompt} />
          </Well>
        </Section>
      )}
      {node.recalled && <Recalled title="Recalled" {...node.recalled} />}
      <Activity events={events} />
    </>
  );
}

function Body(props: PanelProps): ReactNode {
  const { node, scope, visit } = props.view;
  const result = useApi<NodeDetail>(['runs', props.root.id, 'node'], { node, scope, visit });
  return <Loaded result={result}>{(detail) => <Visit {...props} detail={detail} />}</Loaded>;
}

/** All that is known of the selected node. */
export function NodePanel(props: PanelProps): ReactNode {
  const { root, run, view, onSelect } = props;
  const index = run.outline.findIndex(({ id }) => id === view.node);
  const outline = run.outline[index];
  const visits = run.nodes.filter(({ id }) => id === view.node);
  const record = visits.at(-1);
  const chosen = [...(record?.earlier ?? []), ...visits].find(({ visit }) => visit === view.visit);
  const status = (chosen ?? record)?.status ?? 'pending';

  function step(label: string, by: number, icon: ReactNode): ReactNode {
    const other = run.outline[index + by];
    return (
      <button
        type="button"
        className="icon-button"
        aria-label={label}
        title={label}
        disabled={!other}
        onClick={() => other && onSelect(other.id)}
      >
        {icon}
      </button>
    );
  }

  function unstarted(): string {
    if (!outline) return 'This run has no such node.';
    if (run.endedAt) return 'The run ended before it got here.';
    return outline.dependsOn?.length
      ? `Not started. It comes after ${outline.dependsOn.slice(0, 20).join(', ')}.`
      : 'Not started.';
  }

  return (
    <aside className="card side node-panel" aria-label="Selected node">
      <header>
        <div className="row tight">
          <h2>{outline?.name ?? view.node}</h2>
          {step('Previous node', -1, <ChevronUp />)}
          {step('Next node', 1, <ChevronDown />)}
        </div>
        <div className="row">
          <StatusBadge status={status} />
          <span className="badge">{outline?.kind ?? record?.kind}</span>
          {outline?.irreversible && (
            <span className="badge" data-tone="warning">
              irreversible
            </span>
          )}
          {root.endedAt && !run.scope && outline && status !== 'pending' && (
            <Resume key={view.node} run={root} from={view.node} />
          )}
          {root.checkpoints && !run.scope && outline && status !== 'pending' && (
            <Fork key={`fork ${view.node}`} run={root} from={view.node} name={outline.name ?? view.node} />
          )}
        </div>
      </header>
      <div className="stack">
        {status === 'pending' && (record?.visit ?? 1) <= 1 ? (
          <p className="muted">{unstarted()}</p>
        ) : (
          <Body key={view.node} {...props} />
        )}
      </div>
    </aside>
  );
}
