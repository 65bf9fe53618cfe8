// Checks the flow as a whole: where it starts, what it reaches, and that it can always finish.

import type { Fields } from '../fields.ts';
import type { Step } from '../model.ts';
import { STEP_TRAITS } from '../traits.ts';
import { components, postOrder } from '../walk.ts';
import type { Head, Link, Outline } from './outline.ts';

const NAMED_STEPS = 6;

export function checkStructure(top: Fields, { heads, byId }: Outline, steps: Map<Head, Step>): void {
  const [start, ...extra] = heads.filter(({ type }) => type === 'start');
  // A step of unknown type may be the one that seems to be missing.
  const allKnown = steps.size === heads.length && Array.isArray(top.data.steps);
  if (!start && allKnown) {
    top.error('steps', 'start-count', 'The flow has no start step. Add {id: begin, type: start, next: …}.', {
      onKey: true,
    });
  }
  for (const { id, fields } of extra) {
    fields.error('type', 'start-count', `"${start?.id}" and "${id}" are both start steps. A flow has exactly one.`);
  }
  if (allKnown && !heads.some(({ type }) => type === 'end')) {
    top.error('steps', 'no-end', 'The flow has no end step. Add {id: done, type: end}.', { onKey: true });
  }

  /** Leaves out the transitions that no branch of a decision follows. */
  function followed(head: Head): Link[] {
    const step = steps.get(head);
    const chosen = new Set(step?.type === 'decision' ? step.branches.map((branch) => branch.transitionId) : []);
    if (chosen.size === 0 || chosen.has('')) return head.links;
    return head.links.filter(({ id, label }) => chosen.has(id) || label === 'FAILURE');
  }
  const next = (head: Head): Head[] => followed(head).flatMap(({ to }) => byId.get(to) ?? []);

  // A broken transition is reported already, and what it cuts off follows from it.
  const broken = (head: Head): boolean => !head.type || head.links.some(({ to }) => !byId.has(to));
  const reached = new Set(postOrder(start ? [start, ...extra] : [], next));
  if (start && ![...reached].some(broken)) {
    for (const head of byId.values()) {
      const message = `No transition leads from the start to "${head.id}", so it never runs. Lead to it, or remove it.`;
      if (!reached.has(head)) head.fields.warn([], 'unreachable-step', message);
    }
  }

  // A step that cannot finish leads to a cycle that nothing leaves, and that is the place to mend.
  for (const members of components(heads, next)) {
    const inside = new Set(members);
    const isOpen = (head: Head): boolean =>
      broken(head) ||
      (head.type && STEP_TRAITS[head.type].exits === 'none') ||
      next(head).some((to) => !inside.has(to));
    const first = members.at(-1);
    if (!first || next(first).length === 0 || members.some(isOpen)) continue;
    const names = members
      .toReversed()
      .slice(0, NAMED_STEPS)
      .map(({ id }) => `"${id}"`)
      .join(', ');
    const more = members.length > NAMED_STEPS ? ` and ${members.length - NAMED_STEPS} more` : '';
    const message = `No end or stop can be reached from ${names}${more}: the flow would go round for ever. Add a way out.`;
    first.fields.error([], 'no-way-out', message);
  }
}
