import {
  Ban,
  CircleCheck,
  CircleDashed,
  CircleMinus,
  CirclePause,
  CircleX,
  LoaderCircle,
  type LucideIcon,
} from 'lucide-react';
import type { ReactNode } from 'react';
import type { NodeStatus } from '../api/types.ts';

// Each status has a shape as well as a colour.
const ICONS: Record<NodeStatus, LucideIcon> = {
  pending: CircleDashed,
  running: LoaderCircle,
  paused: CirclePause,
  succeeded: CircleCheck,
  failed: CircleX,
  cancelled: Ban,
  skipped: CircleMinus,
};

export function StatusIcon({ status }: { status: NodeStatus }): ReactNode {
  const Icon = ICONS[status];
  return <Icon className="status-icon" data-status={status} role="img" aria-label={status} />;
}

export function ScriptedBadge(): ReactNode {
  return (
    <span className="badge" data-tone="warning" title="Scripted answers stood in for its agents">
      scripted
    </span>
  );
}

export function StatusBadge({ status }: { status: NodeStatus }): ReactNode {
  const Icon = ICONS[status];
  return (
    <span className="badge status-badge" data-status={status}>
      <Icon className="status-icon" data-status={status} />
      {status}
    </span>
  );
}
