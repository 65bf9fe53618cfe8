import { Recalled } from '../memory/Recalled.tsx';
import './explanation.css';
import type { ReactNode } from 'react';
import { Link } from 'react-router';
import { useApi } from '../api/queries.ts';
import type { Explanation, RunRecord } from '../api/types.ts';
import { cost, count, duration } from '../ui/format.ts';
import { Section } from '../ui/Parts.tsx';
import { Loaded } from '../ui/States.tsx';
import { StatusIcon } from '../ui/Status.tsx';
import { Text } from '../ui/Text.tsx';
import { Well } from '../ui/Well.tsx';
import { levelsOf, runAddress, type View } from './address.ts';
import { Comparisons } from './Why.tsx';

const DEEPEST = 8;
const tab = 'explanation';

function Causes({ explanation: { run, causes, omitted } }: { explanation: Explanation }): ReactNode {
  return (
    <ol className="causes">
      {causes.map(({ depth, scope, node, visit, status, text, compared = [], detail, root }) => (
        <li key={`${depth} ${scope} ${visit} ${node} ${text}`} style={{ marginLeft: Math.min(depth, DEEPEST) * 20 }}>
          <StatusIcon status={status} />
          <div>
            <p className="description">{text}</p>
            <Comparisons compared={compared} />
            {detail && (
              <Well short>
                <Text text={detail} />
              </Well>
            )}
          </div>
          {root && depth > 0 && <span className="badge">root cause</span>}
          {node !== null && depth > 0 && (
            <Link to={runAddress(run, { tab, scope, node, visit: visit ?? undefined })} aria-label={`Open ${node}`}>
              Open
            </Link>
          )}
        </li>
      ))}
      {omitted > 0 && <li className="muted">And {count(omitted, 'other cause')}. Select a node to see its own.</li>}
    </ol>
  );
}

function Spending({ explanation: { run, spending } }: { explanation: Explanation }): ReactNode {
  const { nodes, waitedMs, wallMs } = spending;
  if (nodes.length === 0) return null;
  const slowest = Math.max(1, ...nodes.map(({ ms }) => ms));
  const waited = waitedMs > 0 && (
    <span className="muted">
      {duration(waitedMs)} of {duration(wallMs)} waiting
    </span>
  );
  return (
    <Section title="Where the time and money went" tools={waited}>
      <div className="scrolls">
        <table className="data spending">
          <thead>
            <tr>
              <th>Node</th>
              <th colSpan={2}>Time</th>
              <th className="number">Turns</th>
              <th className="number">Cost</th>
            </tr>
          </thead>
          <tbody>
            {nodes.map(({ scope, node, name, ms, visits, turns, usage, onCriticalPath }) => (
              <tr key={`${scope} ${node}`}>
                <td>
                  <Link to={runAddress(run, { tab, scope, node })}>
                    {[...levelsOf(scope).map((level) => level.name), name].join(' › ')}
                  </Link>
                  {visits > 1 && <span className="muted"> ×{visits}</span>}
                </td>
                <td className="number">{duration(ms)}</td>
                <td className="share" title={onCriticalPath ? 'On the critical path' : undefined}>
                  <i data-critical={onCriticalPath} style={{ width: `${(ms / slowest) * 100}%` }} />
                </td>
                <td className="number">{turns || ''}</td>
                <td className="number">{usage.costUsd !== null && cost(usage.costUsd)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      </div>
    </Section>
  );
}

function AboutNode({ run, view: { scope, node, visit }, name }: { run: string; view: View; name?: string }): ReactNode {
  const result = useApi<Explanation>(['runs', run, 'explanation'], { scope, node, visit });
  return (
    <Section title={`Why: ${name}`}>
      <Loaded result={result}>{(explanation) => <Causes explanation={explanation} />}</Loaded>
    </Section>
  );
}

/** Why the run, and the node that the person selected, stand as they do. */
export function ExplanationView({ record, view }: { record: RunRecord; view: View }): ReactNode {
  const { id: run, outline } = record;
  const name = outline.find(({ id }) => id === view.node)?.name ?? view.node;
  const result = useApi<Explanation>(['runs', run, 'explanation'], { scope: view.scope });
  return (
    <Loaded result={result}>
      {(explanation) => (
        <div className="sheet stack">
          <h2 className="unseen">Explanation</h2>
          <Section title="Why: the run">
            <Causes explanation={explanation} />
          </Section>
          {view.node !== undefined && <AboutNode run={run} view={view} name={name} />}
          {explanation.recalls.map((recall) => (
            <Recalled
              key={recall.scope + recall.node}
              title={`Recalled by ${recall.scope}${recall.node}`}
              {...recall}
            />
          ))}
          <Spending explanation={explanation} />
        </div>
      )}
    </Loaded>
  );
}
