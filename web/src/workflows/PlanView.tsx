import type { ReactNode } from 'react';
import { visible } from '../../../src/insight/visible.ts';
import type { Result } from '../api/queries.ts';
import type { Plan, PlanNode, PlanWorkflow } from '../api/types.ts';
import { cost } from '../ui/format.ts';
import { KindIcon } from '../ui/KindIcon.tsx';
import { Fact } from '../ui/Parts.tsx';
import { Loaded } from '../ui/States.tsx';
import { Text } from '../ui/Text.tsx';
import { Well } from '../ui/Well.tsx';

function bringIntoView(element: HTMLElement | null): void {
  element?.scrollIntoView({ block: 'nearest' });
}

const chosen = (value: string, from: string): ReactNode => (
  <>
    {value} <span className="muted">({from})</span>
  </>
);

function Entry({ node, selected }: { node: PlanNode; selected: boolean }): ReactNode {
  const { id, name = id, kind, dependsOn, triggerRule, when, next, agent, commands, gate, child, details } = node;
  return (
    <li ref={selected ? bringIntoView : undefined} data-selected={selected}>
      <div className="row">
        <KindIcon kind={kind} />
        <h3>{name}</h3>
        <span className="badge">{kind}</span>
        {node.irreversible && (
          <span className="badge" data-tone="warning">
            irreversible
          </span>
        )}
      </div>
      <dl className="facts">
        <Fact name="after">{dependsOn?.join(', ')}</Fact>
        <Fact name="rule">{triggerRule !== 'all_success' && triggerRule}</Fact>
        <Fact name="when">{when && <code>{visible(when)}</code>}</Fact>
        <Fact name="provider">{agent && chosen(agent.provider ?? 'none', agent.providerFrom)}</Fact>
        <Fact name="model">{agent && chosen(agent.model ?? 'default', agent.modelFrom)}</Fact>
        <Fact name="tools">{agent && chosen(agent.tools.join(', ') || 'none', agent.toolsFrom)}</Fact>
        <Fact name={gate?.via === 'person' ? 'asks a person' : 'asks'}>
          {gate && <span className="description">{visible(gate.message)}</span>}
        </Fact>
        <Fact name="starts">{child}</Fact>
        {commands.map(({ kind: runs, text }) => (
          <Fact key={runs} name={runs}>
            <Well short>{text === null ? 'The script is missing.' : <Text text={visible(text)} />}</Well>
          </Fact>
        ))}
        {details.map(({ label, text }) => (
          <Fact key={`${label} ${text}`} name={label}>
            <span className="description">{visible(text)}</span>
          </Fact>
        ))}
        <Fact name="next">{next?.map(({ to, label }) => (label ? `${label} → ${to}` : to)).join(', ')}</Fact>
      </dl>
    </li>
  );
}

function Entries({ workflow, node }: { workflow: PlanWorkflow; node?: string }): ReactNode {
  return (
    <ol className="plan" aria-label={`Plan of ${workflow.workflow}`}>
      {workflow.nodes.map((entry) => (
        <Entry key={entry.id} node={entry} selected={entry.id === node} />
      ))}
    </ol>
  );
}

function Totals({ plan }: { plan: Plan }): ReactNode {
  const nodes = [plan, ...plan.children].flatMap((workflow) => workflow.nodes);
  const total = (counts: (node: PlanNode) => unknown): string => nodes.filter(counts).length.toLocaleString();
  return (
    <dl className="figures">
      <Fact name="Agent turns, at most">{plan.maxAgentTurns?.toLocaleString() ?? 'Depends on data'}</Fact>
      <Fact name="Budget">{plan.limits.costUsd !== null && cost(plan.limits.costUsd)}</Fact>
      <Fact name="Commands">{total(({ commands }) => commands.length)}</Fact>
      <Fact name="Gates">{total(({ gate }) => gate)}</Fact>
      <Fact name="Irreversible">{total(({ irreversible }) => irreversible)}</Fact>
    </dl>
  );
}

/** All that a run would do: each agent with its limits, each command and each gate. */
export function PlanView({ result, node }: { result: Result<Plan>; node: string | undefined }): ReactNode {
  return (
    <Loaded result={result}>
      {(plan) => (
        <div className="sheet stack">
          <h2 className="unseen">Plan</h2>
          <Totals plan={plan} />
          {plan.maxAgentTurnsReason && <p className="muted">{plan.maxAgentTurnsReason}</p>}
          <Entries workflow={plan} node={node} />
          {plan.children.map((child) => (
            <section key={child.file} className="section">
              <h2>Child workflow {child.workflow}</h2>
              <Entries workflow={child} />
            </section>
          ))}
        </div>
      )}
    </Loaded>
  );
}
