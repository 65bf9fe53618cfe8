import { Handle, type Node, type NodeProps, Position } from '@xyflow/react';
import { Zap } from 'lucide-react';
import type { ReactNode } from 'react';
import type { NodeRecord, NodeStatus } from '../api/types.ts';
import { count } from '../ui/format.ts';
import { KindIcon } from '../ui/KindIcon.tsx';
import { StatusIcon } from '../ui/Status.tsx';
import { Elapsed } from '../ui/Time.tsx';
import type { PlacedNode } from './layout.ts';

export type StationNode = Node<
  {
    placed: PlacedNode;
    /** Absent on the graph of a workflow that is not running. */
    status?: NodeStatus;
    record?: NodeRecord;
    selected: boolean;
  },
  'station'
>;

const failedChildren = ({ children = [] }: NodeRecord): number =>
  children.filter(({ status }) => status === 'failed').length;

function caption(kind: string, record: NodeRecord | undefined): ReactNode {
  if (record?.status === 'paused')
    return record.asleep ? 'Asleep' : kind === 'ask' ? 'Needs an answer' : 'Needs approval';
  if (record?.status === 'skipped') return `${kind} · skipped`;
  if (!record?.startedAt) return kind;
  const failed = failedChildren(record);
  if (failed > 0)
    return (
      <span className="problem">
        {failed} of {count(record.children?.length ?? 0, 'run')} failed
      </span>
    );
  return (
    <>
      {record.children?.length ? count(record.children.length, 'run') : kind} ·{' '}
      <Elapsed from={record.startedAt} to={record.endedAt} />
    </>
  );
}

/** A node or step. Clicks reach the graph, which selects it. */
export function Station({ data: { placed, status, record, selected } }: NodeProps<StationNode>): ReactNode {
  const { id, name = id, kind, irreversible, parent } = placed.node;
  // A member's id starts with its group's, which the box around it already shows.
  const label = parent !== undefined && name.startsWith(`${parent}__`) ? name.slice(parent.length + 2) : name;
  return (
    <div className={placed.isGroup ? 'station group' : 'station'} data-status={status} data-selected={selected}>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <button type="button" data-node={id} aria-pressed={selected} title={record?.reason ?? name}>
        {status ? <StatusIcon status={status} /> : <KindIcon kind={kind} />}
        <span>
          <b>{label}</b>
          <small>{caption(kind, record)}</small>
        </span>
        {irreversible && (
          <span className="irreversible" title="Irreversible">
            <Zap role="img" aria-label="irreversible" />
          </span>
        )}
      </button>
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}
