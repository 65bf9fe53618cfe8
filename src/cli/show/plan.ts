import type { Plan, PlanAgent, PlanNode, PlanWorkflow } from '../../app/api.ts';
import { visible } from '../../insight/visible.ts';
import { columns } from './columns.ts';
import { cost, count, oneLine, paint, shortPath } from './text.ts';

const LABEL_WIDTH = 11;
const dot = (parts: (string | false | undefined | null)[]): string => parts.filter(Boolean).join(paint('dim', ' · '));

function field(label: string, lines: string[]): string[] {
  return lines.map((line, index) =>
    `  ${paint('dim', (index === 0 ? label : '').padEnd(LABEL_WIDTH))}${line}`.trimEnd(),
  );
}

const linesOf = (text: string): string[] => visible(text.trimEnd()).split('\n');
const named = (text: string): string => linesOf(text).join(' ');

function agentLines({ provider, providerFrom, model, modelFrom, tools, toolsFrom }: PlanAgent): string[] {
  const row = (label: string, value: string, from: string): string[] =>
    field(label, [`${named(value)} ${paint('dim', `(${named(from)})`)}`]);
  return [
    ...row('provider', provider ?? 'none', providerFrom),
    ...(provider === null ? [] : row('model', model ?? 'default', modelFrom)),
    ...row('tools', tools.join(', ') || 'none', toolsFrom),
  ];
}

function headingOf({ id, name = id, kind, dependsOn = [], triggerRule, next = [], irreversible }: PlanNode): string {
  const title = paint('bold', named(name)) + (name === id ? '' : paint('dim', ` (${named(id)})`));
  const rule = triggerRule === 'all_success' ? '' : ` (${triggerRule})`;
  const after = dependsOn.length > 0 && `after ${named(dependsOn.join(', '))}${rule}`;
  const exits = next.map(({ to, label }) => named(label ? `${label} → ${to}` : `then ${to}`)).join(', ');
  return `${title}  ${dot([paint('cyan', kind), irreversible && paint('red', 'irreversible'), after, exits])}`;
}

/** Where nothing is sandboxed, the summary says so once. */
function sandboxLines({ sandbox, secrets = [], agent }: PlanNode, isAnySandboxed: boolean): string[] {
  const list = (label: string, items: string[]): string[] =>
    field(label, items.length > 0 ? [named(items.join(', '))] : []);
  const held = list('secrets', secrets);
  if (!sandbox)
    return [...field('sandbox', sandbox === null && isAnySandboxed ? [paint('yellow', 'no')] : []), ...held];
  const hosts = [...(agent ? ['its provider'] : []), ...sandbox.network];
  return [
    ...field('sandbox', [`yes ${paint('dim', `(${named(sandbox.from)})`)}`]),
    ...list('may write', ["the run's folders", ...sandbox.write]),
    ...list('may read', sandbox.read),
    ...list('may reach', hosts.length > 0 ? hosts : ['nothing']),
    ...held,
  ];
}

function nodeLines(node: PlanNode, isAnySandboxed: boolean): string[] {
  const { when, agent, commands, gate, child, details } = node;
  return [
    headingOf(node),
    ...field('when', when ? linesOf(when) : []),
    ...field('asks', gate ? gateLines(gate) : []),
    ...field('starts', child === undefined ? [] : linesOf(child)),
    ...details.flatMap(({ label, text }) => field(label, linesOf(text))),
    ...(agent ? agentLines(agent) : []),
    ...sandboxLines(node, isAnySandboxed),
    ...commands.flatMap(({ kind, text }) =>
      field(kind === 'bash' || kind === 'shell' ? 'runs' : kind, linesOf(text ?? '(the file is missing)')),
    ),
  ];
}

function gateLines({ message, via }: NonNullable<PlanNode['gate']>): string[] {
  const lines = linesOf(message).map((line) => paint('yellow', line));
  return via === 'person' ? [...lines, paint('dim', '(only a person can answer)')] : lines;
}

function workflowLines({ workflow, description, shape, file, nodes }: PlanWorkflow, role?: string): string[] {
  const depths = new Map<string | undefined, number>([[undefined, 0]]);
  const isAnySandboxed = nodes.some(({ sandbox }) => sandbox);
  const body = nodes.flatMap((node) => {
    const depth = (depths.get(node.parent) ?? 0) + 1;
    depths.set(node.id, depth);
    return nodeLines(node, isAnySandboxed).map((line) => ('  '.repeat(depth) + line).trimEnd());
  });
  const heading = `${paint('bold', named(workflow))}  ${dot([role, shape, shortPath(file)])}`;
  return [heading, ...(description ? [paint('dim', oneLine(description, 200))] : []), '', ...body, ''];
}

function summaryLines(plan: Plan): string[] {
  const { maxAgentTurns, maxAgentTurnsReason, limits, diagnostics } = plan;
  const listed = (wanted: (node: PlanNode) => unknown): string =>
    [plan, ...plan.children]
      .flatMap((each) =>
        each.nodes.filter(wanted).map(({ id }) => (each === plan ? id : `${id} (in ${each.workflow})`)),
      )
      .map(named)
      .join(', ');
  const irreversible = listed((node) => node.irreversible);
  const turns = maxAgentTurns === 0 ? 'none' : `at most ${count(maxAgentTurns ?? 0)}, not counting retries and re-asks`;
  const stops = [
    count(limits.agentTurns, 'agent turn'),
    limits.costUsd !== null && cost(limits.costUsd),
    limits.steps !== null && count(limits.steps, 'step'),
  ];
  const blocking = diagnostics.filter(({ blocksRun }) => blocksRun).length;
  const rows = [
    ['Gates', listed((node) => node.gate) || 'none'],
    ['Irreversible', irreversible ? `${irreversible}: proved to be behind a gate` : 'nothing is marked'],
    ['Sandboxed', listed((node) => node.sandbox) || 'nothing'],
    ['Agent turns', maxAgentTurnsReason === null ? turns : `no fixed bound. ${named(maxAgentTurnsReason)}`],
    ...[plan, ...plan.children].flatMap(({ setup }) => (setup ? [['Worktree setup', oneLine(setup)]] : [])),
    ['Stopped at', stops.filter(Boolean).join(', or ')],
    ...(blocking > 0 ? [['Ready here', paint('yellow', `no: see ${count(blocking, 'warning')} above`)]] : []),
  ];
  return columns(rows.map(([label = '', text = '']) => [paint('bold', label), text]));
}

export function planLines(plan: Plan): string[] {
  return [
    ...workflowLines(plan),
    ...plan.children.flatMap((child) => workflowLines(child, 'child')),
    ...summaryLines(plan),
    ...(plan.triggers ?? []).map(
      ({ name, kind, on }) => `Once enabled, the ${kind} trigger ${oneLine(name)} fires: ${oneLine(on)}`,
    ),
  ];
}
