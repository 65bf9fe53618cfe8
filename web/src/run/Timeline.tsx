import { traitsOf } from '../../../src/workflow/traits.ts';
import './timeline.css';
import { useVirtualizer } from '@tanstack/react-virtual';
import { type CSSProperties, type ReactNode, useMemo, useRef } from 'react';
import type { NodeRecord, RunRecord } from '../api/types.ts';
import { duration } from '../ui/format.ts';
import { StatusIcon } from '../ui/Status.tsx';
import { useNow } from '../ui/Time.tsx';
import { type Span, scaleOf } from './scale.ts';

const ROW_HEIGHT = 32;

interface TimelineProps {
  run: RunRecord;
  selected: string | undefined;
  visit: number | undefined;
  onSelect(node: string, visit?: number): void;
}

function spanOf({ startedAt, endedAt, status }: NodeRecord, end: number): Span | undefined {
  if (!startedAt || status === 'skipped') return undefined;
  return { from: Date.parse(startedAt), to: endedAt ? Date.parse(endedAt) : end };
}

/** A graph's record has one entry for each node, with its earlier visits inside. */
function visitsOf(node: NodeRecord): NodeRecord[] {
  const earlier = (node.earlier ?? []).filter(({ startedAt, status }) => startedAt && status !== 'skipped');
  return [...earlier.map((visit) => ({ ...node, reason: null, ...visit })), node];
}

const isWaiting = ({ kind }: NodeRecord): boolean => kind === 'wait' || traitsOf(kind).performer === 'person';
const percent = (share: number): string => `${share * 100}%`;

export function Timeline({ run, selected, visit, onSelect }: TimelineProps): ReactNode {
  const now = useNow(run.endedAt ? null : 500);
  const whole = { from: Date.parse(run.startedAt), to: run.endedAt ? Date.parse(run.endedAt) : now };
  const rows = useMemo(() => {
    const start = (node: NodeRecord): number => spanOf(node, 0)?.from ?? Number.MAX_SAFE_INTEGER;
    return run.shape === 'flow' ? run.nodes : run.nodes.flatMap(visitsOf).sort((a, b) => start(a) - start(b));
  }, [run]);
  const critical = useMemo(() => new Set(run.criticalPath), [run]);
  // A gate whose rework took turns was at work for some of its time.
  const busy = rows.flatMap((node) =>
    (isWaiting(node) && node.turns === 0) || node.children ? [] : (spanOf(node, whole.to) ?? []),
  );
  // Only a child's own record says when it worked, so it counts as work unless it is waiting now.
  const children = rows.flatMap((node) =>
    node.children && node.status !== 'paused' ? (spanOf(node, whole.to) ?? []) : [],
  );
  const { place, folds, ticks } = scaleOf(whole, [...busy, ...children]);
  const extent = ({ from, to }: Span): CSSProperties => ({
    left: percent(place(from)),
    width: percent(place(to) - place(from)),
  });
  const current = rows.findLast((node) => node.id === selected && (visit === undefined || node.visit === visit));

  const scroller = useRef<HTMLDivElement>(null);
  const view = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: () => ROW_HEIGHT,
    overscan: 15,
  });

  return (
    <section className="timeline" aria-label="Timeline">
      <div className="timeline-rows" ref={scroller}>
        <div className="timeline-axis" aria-hidden>
          <div className="lane">
            {ticks.map((at) => (
              <span key={at} style={{ left: percent(place(at)) }}>
                {at === whole.from ? '0' : duration(at - whole.from)}
              </span>
            ))}
          </div>
        </div>
        <div className="timeline-body" style={{ height: view.getTotalSize() }}>
          <div className="lane grid" aria-hidden>
            {ticks.map((at) => (
              <i key={at} style={{ left: percent(place(at)) }} />
            ))}
            {folds.map((fold) => (
              <i key={fold.from} className="fold" style={extent(fold)} />
            ))}
          </div>
          {view.getVirtualItems().map(({ index, start }) => {
            const node = rows[index] as NodeRecord;
            const span = spanOf(node, whole.to);
            const isCritical = Boolean(span) && critical.has(node.id);
            return (
              <button
                key={`${node.visit} ${node.id}`}
                type="button"
                style={{ top: start }}
                aria-pressed={node === current}
                data-critical={isCritical}
                onClick={() => onSelect(node.id, run.shape === 'flow' || node.earlier ? node.visit : undefined)}
              >
                <span className="name" title={node.name}>
                  <StatusIcon status={node.status} />
                  <span>{node.name}</span>
                  {(node.visit > 1 || node.earlier) && <small className="muted">#{node.visit}</small>}
                  {isCritical && <span className="unseen">on the critical path</span>}
                </span>
                <span className="lane">
                  {span && (
                    <i className="bar" data-status={node.status} data-gate={isWaiting(node)} style={extent(span)} />
                  )}
                  {node.reason && !span && <small className="muted">{node.reason}</small>}
                </span>
                <span className="figure">{span && duration(span.to - span.from)}</span>
              </button>
            );
          })}
        </div>
      </div>
      <footer className="legend">
        <span>
          <i className="key critical" /> Critical path, {duration(run.criticalPathMs)}
        </span>
        {folds.length > 0 && (
          <span>
            <i className="key fold" /> Nothing running for{' '}
            {duration(folds.reduce((sum, { from, to }) => sum + to - from, 0))}, not to scale
          </span>
        )}
      </footer>
    </section>
  );
}
