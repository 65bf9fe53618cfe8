// A plan as a Mermaid flowchart.
import { traitsOf } from '../workflow/traits.ts';
import { reversed } from '../workflow/walk.ts';
import type { Plan, PlanNode, PlanWorkflow } from './plan-types.ts';

/** Mermaid reads HTML, Markdown and its own syntax even inside quotes, so all but plain characters go by number. */
function escaped(text: string): string {
  return text.replace(/[^\p{L}\p{N} _.,()=/-]/gu, (character) => `#${character.codePointAt(0)};`);
}

function shapeOf({ gate, child, kind, agent }: PlanNode): [string, string] {
  if (gate) return ['{{', '}}'];
  if (child !== undefined) return ['[[', ']]'];
  const { exits, ends } = traitsOf(kind);
  if (exits === 'branches' || Array.isArray(exits)) return ['{', '}'];
  if (ends || kind === 'start') return ['([', '])'];
  return agent ? ['(', ')'] : ['[', ']'];
}

function labelOf({ id, name = id, kind, agent, when, irreversible }: PlanNode): string {
  const about = [kind, agent?.provider, agent?.model, irreversible && 'irreversible'].filter(Boolean).join(', ');
  return `"${[name, about, ...(when ? [`when ${when}`] : [])].map(escaped).join('<br>')}"`;
}

function linesOf({ nodes }: PlanWorkflow, prefix: string, childKeys: Map<string, string>): string[] {
  const keys = new Map(nodes.map(({ id }, index) => [id, `${prefix}n${index}`]));
  const membersOf = reversed(nodes, ({ parent }) => [parent]);
  function boxes(group: string | undefined): string[] {
    return membersOf(group).flatMap((node) => {
      const members = boxes(node.id).map((line) => `  ${line}`);
      if (members.length > 0) return [`subgraph ${keys.get(node.id)} [${labelOf(node)}]`, ...members, 'end'];
      const [open, close] = shapeOf(node);
      return `${keys.get(node.id)}${open}${labelOf(node)}${close}`;
    });
  }
  const arrow = (from: string, to: string, label?: string): string =>
    `${keys.get(from)} -->${label ? `|"${escaped(label)}"|` : ''} ${keys.get(to)}`;
  const edges = nodes.flatMap(({ id, dependsOn = [], triggerRule, next = [], child, irreversible }) => [
    ...dependsOn.map((from) => arrow(from, id, triggerRule === 'all_success' ? undefined : triggerRule)),
    ...next.map(({ to, label }) => arrow(id, to, label)),
    ...(child === undefined ? [] : [`${keys.get(id)} -.-> ${childKeys.get(child)}`]),
    ...(irreversible ? [`style ${keys.get(id)} stroke:#d33,stroke-width:3px`] : []),
  ]);
  return [...boxes(undefined), ...edges];
}

export function mermaidOf(plan: Plan): string {
  const childKeys = new Map(plan.children.map(({ workflow }, index) => [workflow, `c${index}`]));
  const children = plan.children.map((child, index) => linesOf(child, `c${index}`, childKeys));
  // A node belongs to the subgraph that first mentions it, so the links to children stay outside them all.
  const isCall = (line: string): boolean => line.includes(' -.-> ');
  const lines = [
    ...linesOf(plan, '', childKeys),
    ...plan.children.flatMap(({ workflow }, index) => [
      `subgraph c${index} ["${escaped(workflow)}"]`,
      ...(children[index] ?? []).filter((line) => !isCall(line)).map((line) => `  ${line}`),
      'end',
    ]),
    ...children.flat().filter(isCall),
  ];
  return ['flowchart TD', ...lines.map((line) => `  ${line}`)].join('\n');
}
