// The run page's Changes tab, and the short form of it in a node's panel.
import { FileDiff } from 'lucide-react';
import { type ReactNode, useState } from 'react';
import { Link, useNavigate } from 'react-router';
import { doesWork, traitsOf } from '../../../src/workflow/traits.ts';
import { useApi } from '../api/queries.ts';
import type { NodeRecord, RunRecord, RunSummary } from '../api/types.ts';
import { runAddress, shortId, type View } from '../run/address.ts';
import { count } from '../ui/format.ts';
import { Section } from '../ui/Parts.tsx';
import { Empty, Loaded, Notice } from '../ui/States.tsx';
import { FileNames } from './Counts.tsx';
import { Overlaps } from './Overlaps.tsx';
import { PatchView } from './PatchView.tsx';
import { useChanges } from './queries.ts';

interface Props {
  root: RunRecord;
  /** The root itself, or the child that has been opened. */
  run: RunRecord;
}

function mayHaveChanges({ kind, startedAt }: NodeRecord): boolean {
  // A gate's rework changes files in the gate's name.
  return !!startedAt && (doesWork(kind) || !!traitsOf(kind).acts || !!traitsOf(kind).approves);
}

function Chooser({ root, run, view }: Props & { view: View }): ReactNode {
  const navigate = useNavigate();
  const { scope, node, against } = view;
  const recent = useApi<RunSummary[]>(['runs'], { project: root.project, limit: 30 }).data ?? [];
  const others = new Map(
    recent.map(({ id, workflow, status, startedAt }) => [
      id,
      ` ${workflow}, ${status}, ${new Date(startedAt).toLocaleString()}`,
    ]),
  );
  if (root.forkedFrom) others.set(root.forkedFrom.run, ', which this is a fork of');
  if (against && !others.has(against)) others.set(against, '');
  others.delete(root.id);
  const nodes = new Map(
    run.nodes.filter((one) => mayHaveChanges(one) || one.id === node).map(({ id, name }) => [id, name]),
  );
  const to = (what: View): string => runAddress(root.id, { tab: 'changes', scope, ...what });
  return (
    <select
      aria-label="Whose changes"
      value={to(against ? { against } : { node })}
      onChange={({ target }) => navigate(target.value, { replace: true })}
    >
      <option value={to({})}>The whole run</option>
      <optgroup label="One node">
        {[...nodes].map(([id, name]) => (
          <option key={id} value={to({ node: id })}>
            {name}
          </option>
        ))}
      </optgroup>
      <optgroup label="Compare with another run">
        {[...others].map(([id, about]) => (
          <option key={id} value={to({ against: id })}>
            Compared with {shortId(id) + about}
          </option>
        ))}
      </optgroup>
    </select>
  );
}

export function ChangesView({ root, run, view }: Props & { view: View }): ReactNode {
  const { scope, node, against } = view;
  const result = useChanges(root, run, against ? { against } : { node, scope: node && scope });
  const [chosen, setItem] = useState(0);
  const items = result.data?.items;
  const item = items?.[chosen] ? chosen : 0;
  return (
    <div className="changes-view">
      <div className="stack">
        <div className="row">
          <Chooser root={root} run={run} view={view} />
          {items && (
            <select aria-label="Item" value={item} onChange={({ target }) => setItem(Number(target.value))}>
              {items.map(({ files }, index) => (
                <option key={index} value={index}>
                  Item {index}: {count(files.length, 'file')}
                </option>
              ))}
            </select>
          )}
          {items && <small className="muted">These were kept aside, and not merged into the run's files.</small>}
          {!node && !against && <small className="muted">Or choose a node, or another run to compare with.</small>}
          {against && (
            <small className="muted">
              From the files that <Link to={runAddress(against)}>{shortId(against)}</Link> left to those of this run.
            </small>
          )}
        </div>
        {result.data && <Overlaps changes={result.data} />}
        {result.data && result.error && <Notice tone="warning">This may be out of date. {result.error.message}</Notice>}
      </div>
      <Loaded result={result}>
        {(changes) => {
          const patch = items?.[item] ?? changes;
          return patch.files.length > 0 ? (
            <PatchView key={`${node} ${against} ${item}`} patch={patch} />
          ) : (
            <Empty icon={FileDiff} title={against ? 'The files are the same' : 'No files changed'}>
              {root.status === 'running' && "A node's changes appear when it ends."}
            </Empty>
          );
        }}
      </Loaded>
    </div>
  );
}

function NodeFiles({ root, run, node }: Props & { node: string }): ReactNode {
  const { data, error } = useChanges(root, run, { node, scope: run.scope, encoding: 'none' });
  if (error?.status === 409) return <Notice tone="warning">Its changes cannot be shown. {error.message}</Notice>;
  if (!data?.files.length) return null;
  const link = <Link to={runAddress(root.id, { tab: 'changes', scope: run.scope, node })}>Show the diff</Link>;
  return (
    <Section title="Changes" tools={link}>
      <Overlaps changes={data} />
      <FileNames files={data.files} />
    </Section>
  );
}

export function NodeChanges({ root, run, node }: Props & { node: NodeRecord }): ReactNode {
  return root.checkpoints && mayHaveChanges(node) && <NodeFiles root={root} run={run} node={node.id} />;
}
