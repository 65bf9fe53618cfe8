// How a graph's node can end while nobody approves anything. A set of outcomes is a number, one bit for each.

import type { Condition, Template } from '../../expression/types.ts';
import { literalLength } from '../literal.ts';
import type { GraphNode, TriggerRule, WorkflowNode } from '../model.ts';
import { NODE_TRAITS } from '../traits.ts';
import type { ChildIsOpen } from './prover.ts';

export const SUCCEEDED = 1;
export const SKIPPED = 2;
export const FAILED = 4;
/** Skipped because of a failure further up. */
export const BLOCKED = 8;
/** Cancelled with `scope: branch`, or skipped below such a node. */
export const CUT = 16;
export const ANY = 31;
/** In the order in which the search tries them, so that an example assumes as little as it can. */
export const OUTCOMES = [SUCCEEDED, SKIPPED, FAILED, BLOCKED, CUT];

/** The skip that a rule gives for these outcomes of the dependencies, or 0 if it lets the node through. */
export function skipFor(rule: TriggerRule, dependencies: number): number {
  if (dependencies & CUT) return CUT;
  if (dependencies === 0 || passes(rule, dependencies)) return 0;
  return dependencies & (FAILED | BLOCKED) ? BLOCKED : SKIPPED;
}

function passes(rule: TriggerRule, dependencies: number): boolean {
  switch (rule) {
    case 'all_success':
      return dependencies === SUCCEEDED;
    case 'one_success':
      return (dependencies & SUCCEEDED) !== 0;
    case 'none_failed_min_one_success':
      return (dependencies & (SUCCEEDED | FAILED | BLOCKED)) === SUCCEEDED;
    case 'all_done':
      return true;
  }
}

/** True for a node that succeeds only on an approval. */
export function isGate(node: GraphNode, childIsOpen: ChildIsOpen): boolean {
  if ('call' in node) return !childIsOpen(node.call.workflow) && needsItsChild(node);
  if ('until' in node) return node.until?.gateMessage !== undefined && !node.until.finishesUnasked;
  return NODE_TRAITS[node.kind].approves === true;
}

function needsItsChild({ fanOut }: WorkflowNode): boolean {
  return !fanOut || (fanOut.join === 'all_success' && (literalLength(fanOut.items) ?? 0) > 0);
}

/** How a node can end once its trigger_rule has let it through. For a group, this is only whether it starts. */
export function outcomesOf(node: GraphNode, childIsOpen: ChildIsOpen): number {
  const byWhen = node.when ? SKIPPED | (conditionCanFail(node.when) ? FAILED : 0) : 0;
  switch (node.kind) {
    case 'approval': {
      // A rejection cancels the run, unless there is rework. A rerun has vertices of its own.
      const canFail = (node.onReject && 'prompt' in node.onReject) || canFailToRender(node.message);
      return byWhen | (canFail || node.answerWithinMs ? FAILED : 0);
    }
    case 'cancel':
      return byWhen | (node.scope === 'branch' ? CUT : 0) | (canFailToRender(node.reason) ? FAILED : 0);
    case 'include':
    case 'loop_group':
      return byWhen | SUCCEEDED;
    default:
      // Any other kind is taken to be able to fail and to succeed, which can only make the proof stricter.
      return byWhen | FAILED | (isGate(node, childIsOpen) ? 0 : SUCCEEDED);
  }
}

function canFailToRender(template: Template): boolean {
  return template.some((part) => typeof part !== 'string' && part.missing === 'fail' && part.path.length > 0);
}

function conditionCanFail(condition: Condition): boolean {
  if (condition.kind === 'malformed') return false;
  return condition.kind === 'compare' ? canFailToRender(condition.left) : condition.terms.some(conditionCanFail);
}
