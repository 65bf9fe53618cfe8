// Reads transitions, from the `transitions` list and from `next`, and checks that each step has those of its type.

import { isObject } from '../../expression/evaluate.ts';
import type { Fields } from '../fields.ts';
import type { Question, Step } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import { STEP_TRAITS } from '../traits.ts';
import { FLOW, STEP, TRANSITION } from './keys.ts';
import type { Head, Link, Outline } from './outline.ts';

const ENGINE_LABELS = ['FAILURE', 'APPROVED', 'REVISE', 'HAS_TASK', 'EMPTY'];

/** Fills in each head's `links` and `sources`. */
export function readTransitions(top: Fields, { heads, byId, steps }: Outline): void {
  const ids = new Set<string>();

  function find(id: string, fields: Fields, where: string[], role: string): Head | undefined {
    const head = byId.get(id);
    if (head || !id) return head;
    const named = steps.get(id);
    const hint = named ? ` That is a name; use the id "${named}".` : didYouMean(id, byId.keys());
    return fields.error(where, 'unknown-step', `This transition ${role} "${id}", which is no step's id.${hint}`);
  }

  function add(from: Head | undefined, link: Omit<Link, 'id'> & { id?: string }, target: string[]): void {
    const to = find(link.to, link.fields, target, 'leads to');
    if (!from) return;
    const labels = from.type === 'gate' ? [...ENGINE_LABELS, 'REJECTED'] : ENGINE_LABELS;
    // A question's labels are its options' ids, which may be such words as "approved".
    const label = (from.type !== 'ask' && labels.find((own) => own === link.label?.toUpperCase())) || link.label;
    let id = link.id ?? `${from.id}:${label ?? 'next'}`;
    for (let count = from.links.length; link.id === undefined && ids.has(id); count++) id = `${from.id}:${count}`;
    ids.add(id);
    from.links.push({ ...link, id, label });
    to?.sources.add(from);
  }

  // The written ids are all claimed first, so that one that is made up never takes theirs.
  const listed = (FLOW.transitions.read(top) ?? []).map((fields) => {
    const id = TRANSITION.id.read(fields);
    if (id !== undefined && ids.has(id)) {
      fields.error('id', 'duplicate-id', `Two transitions have the id "${id}". Give each its own.`);
    }
    if (id !== undefined) ids.add(id);
    return { fields, id };
  });
  for (const { fields, id } of listed) {
    const from = find(TRANSITION.from.read(fields), fields, ['from'], 'leaves');
    const to = TRANSITION.to.read(fields);
    add(from, { id, to, label: TRANSITION.label.read(fields) || undefined, fields, where: [] }, ['to']);
    fields.finish();
  }

  for (const head of heads) {
    const { fields } = head;
    const next = STEP.next.read(fields);
    const labelled = isObject(next) && fields.map('next');
    if (labelled) {
      for (const label of Object.keys(labelled.data)) {
        const to = labelled.requiredText(label, 'the id of the step that it leads to');
        add(head, { to, label, fields: labelled, where: [label] }, [label]);
      }
    } else if (Array.isArray(next) || next === '') {
      fields.wrong('next', "a step's id, or a map from labels to ids", ' One step is active at a time.');
    } else if (next !== undefined) {
      add(head, { to: String(next), fields, where: ['next'] }, ['next']);
    }
  }
}

/** Checks the count and the labels of a step's transitions. A decision's are checked with its branches. */
export function checkTransitions({ id, fields, links }: Head, type: Step['type']): void {
  const { exits: onward, canFail, approves } = STEP_TRAITS[type];
  const subject = `The ${type} step "${id}"`;
  const refuse = (link: Link, code: string, message: string): undefined =>
    link.fields.error(link.where, code, `${subject} ${message}`);

  if (onward === 'none') {
    for (const link of links) refuse(link, 'transition-count', 'ends the run, so nothing can follow it. Remove this.');
    return;
  }
  const [failure, second] = links.filter((link) => link.label === 'FAILURE');
  const [rejected, alsoRejected] = links.filter((link) => approves && link.label === 'REJECTED');
  if (alsoRejected) refuse(alsoRejected, 'transition-count', 'has two REJECTED transitions. Keep one.');
  const others = links.filter((link) => link.label !== 'FAILURE' && link !== rejected && link !== alsoRejected);
  if (failure && !canFail) {
    const why = approves ? 'a rejection follows REJECTED, or else cancels the run' : 'a failure here fails the run';
    refuse(failure, 'transition-label', `cannot have a FAILURE transition: ${why}. Remove it.`);
  } else if (second) refuse(second, 'transition-count', 'has two FAILURE transitions. Keep one.');

  if (onward === 'one') {
    if (others.length === 0 && !Array.isArray(fields.data.next)) {
      const only = (failure ?? rejected)?.label;
      const example = only ? `a second transition, with any label but ${only}` : '"next", or a transition from it';
      fields.error([], 'transition-count', `${subject} has no way on. Give it ${example}.`);
    }
    if (others[1]) {
      const message = `has ${others.length} ways on, and must have one. To choose between them, lead to a decision step.`;
      refuse(others[1], 'transition-count', message);
    }
  } else if (onward !== 'branches' && onward !== 'options') {
    const missing = new Set(onward);
    for (const link of others) {
      if (link.label !== undefined && missing.delete(link.label)) continue;
      const hint = didYouMean(link.label ?? '', missing);
      refuse(
        link,
        'transition-label',
        `takes one transition for each of ${onward.join(' and ')}, and no other.${hint}`,
      );
    }
    for (const label of missing) {
      const example = `next: {${onward.map((each) => `${each}: …`).join(', ')}}`;
      fields.error('next', 'transition-label', `${subject} has no ${label} transition. Write ${example}.`);
    }
  }
}

/** A question leads on by the transition that is labelled with the answer, or else by the one with no label. */
export function checkAnswerLabels({ id, fields, links }: Head, { options, multiple }: Question): void {
  const subject = `The ask step "${id}"`;
  const ids = options && 'list' in options ? options.list.map((option) => option.id) : undefined;
  const seen = new Set<string | undefined>();
  for (const { label, fields: holder, where } of links.filter((link) => link.label !== 'FAILURE')) {
    const refuse = (code: string, message: string): undefined => holder.error(where, code, `${subject} ${message}`);
    if (seen.has(label))
      refuse('transition-count', `has two transitions ${label ? `for "${label}"` : 'with no label'}.`);
    else if (label !== undefined && (!options || multiple))
      refuse('transition-label', 'has no single choice to follow. Give it one way on, with no label.');
    else if (label !== undefined && ids && !ids.includes(label))
      refuse('transition-label', `has no option "${label}".${didYouMean(label, ids) || ` It has: ${ids.join(', ')}.`}`);
    seen.add(label);
  }
  const missing = seen.has(undefined) ? [] : (ids ?? []).filter((option) => !seen.has(option));
  if (seen.size === 0) fields.error([], 'transition-count', `${subject} has no way on. Give it "next".`);
  else if (missing.length > 0 && !multiple)
    fields.error(
      'next',
      'transition-label',
      `${subject} has no transition for: ${missing.join(', ')}. Add one for each.`,
    );
}
