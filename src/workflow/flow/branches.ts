import type { Fields } from '../fields.ts';
import type { DecisionBranch } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import { reversed } from '../walk.ts';
import { BRANCH, CONFIG } from './keys.ts';
import type { Head } from './outline.ts';

/** A decision's branches, each joined to one of the step's own transitions. */
export function readBranches({ id, config, links }: Head): DecisionBranch[] {
  const labelled = reversed(links, (link) => [link.label?.toLowerCase()]);
  const unused = new Map(links.map((link) => [link.id, link]));
  const linkIds = new Set(unused.keys());
  const labels = new Set<string>();
  let byDefault: string | undefined;

  function transitionOf(fields: Fields, label: string): string | undefined {
    const written = BRANCH.transitionId.read(fields);
    if (written !== undefined) {
      if (linkIds.has(written)) return written;
      const message = `The branch "${label}" names "${written}", which is no transition out of "${id}".`;
      return fields.error('transitionId', 'unknown-transition', message + didYouMean(written, linkIds));
    }
    const [link, second] = labelled(label.toLowerCase());
    if (!label || (link && !second)) return link?.id;
    const message = link
      ? `Several transitions out of "${id}" are labelled "${label}". Give the branch a "transitionId".`
      : `No transition out of "${id}" is labelled "${label}". Add next: {${label}: …}, or give a "transitionId".`;
    return fields.error('label', 'unknown-transition', message);
  }

  if (Array.isArray(config.data.branches) && config.data.branches.length === 0) {
    config.error('branches', 'missing-key', '"branches" is empty: give the answers that the agent can choose from.');
  }
  const branches = (CONFIG.decision.branches.read(config) ?? []).map((fields): DecisionBranch => {
    const label = BRANCH.label.read(fields);
    if (label && labels.has(label.toLowerCase())) {
      const message = `Two branches are labelled "${label}", and labels match in any letter case. Give each its own.`;
      fields.error('label', 'duplicate-branch', message);
    }
    labels.add(label.toLowerCase());
    const isDefault = BRANCH.isDefault.read(fields) ?? false;
    if (isDefault && byDefault !== undefined) {
      const message = `The branches "${byDefault}" and "${label}" are both the default. Keep "isDefault" on one.`;
      fields.error('isDefault', 'duplicate-default', message);
    }
    if (isDefault) byDefault ??= label;
    const transitionId = transitionOf(fields, label) ?? '';
    unused.delete(transitionId);
    fields.finish();
    return { label, transitionId, isDefault };
  });

  if (branches.length > 0 && byDefault === undefined) {
    const message = `"${id}" has no default, so an answer that names no branch fails the run. Mark one "isDefault: true".`;
    config.warn('branches', 'no-default-branch', message, { onKey: true });
  }
  if (branches.length > 0 && branches.every((branch) => branch.transitionId)) {
    for (const { fields, where, label, to } of unused.values()) {
      const message = `No branch of "${id}" follows this transition to "${to}". Add one, or remove the transition.`;
      if (label !== 'FAILURE') fields.warn(where, 'unused-transition', message);
    }
  }
  return branches;
}
