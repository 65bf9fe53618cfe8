// The two kinds that stop work: an approval until a person answers, and a cancel for good.
import { type Fields, ON_KEY, present } from '../../fields.ts';
import type { ApprovalNode, Asking, CancelNode } from '../../model.ts';
import { APPROVAL, CANCEL, KIND_KEYS, ON_REJECT } from '../keys.ts';
import { INNER_LEFTOVERS } from '../leftovers.ts';
import { type Reading, readMainText, readTemplate } from '../reading.ts';
import { readAgent } from './agent.ts';

const DEFAULT_REJECTIONS = 3;

function readRework(reading: Reading, fields: Fields): ApprovalNode['onReject'] {
  const { draft, graph } = reading;
  const maxAttempts = ON_REJECT.max_attempts.read(fields) ?? DEFAULT_REJECTIONS;
  const prompt = readTemplate(reading, fields, ON_REJECT.prompt);
  const name = ON_REJECT.rerun.read(fields);
  fields.finish(INNER_LEFTOVERS);
  if (prompt && name === undefined) return { maxAttempts, prompt, agent: readAgent(reading) };
  if (prompt || name === undefined) {
    return fields.error([], 'invalid-value', '"on_reject" takes exactly one of "prompt" and "rerun".');
  }
  const node = graph.topology.find(name, draft.parent);
  if (node && node.parent === draft.parent && graph.topology.isAncestor(node, draft))
    return { maxAttempts, rerun: node.id };
  const message = `"rerun" names "${name}", which is not an ancestor of "${draft.localId}"${draft.parent ? ' in its group' : ''}.`;
  return fields.error('rerun', 'invalid-rerun', `${message} Name a node that the approval depends on.`);
}

export function readApproval(reading: Reading): Pick<ApprovalNode, keyof Asking | 'onReject'> {
  const fields = KIND_KEYS.approval.approval.read(reading.draft.fields);
  const message = readMainText(reading, fields, APPROVAL.message);
  const rework = fields && APPROVAL.on_reject.read(fields);
  const viaPerson = [fields, reading.draft.fields].map((map) => map && APPROVAL.via.read(map)).includes('person');
  const answerWithinMs = fields && APPROVAL.timeout.read(fields);
  if (fields?.flag('capture_response') === false) {
    fields.warn(
      'capture_response',
      'unhonoured-key',
      '"capture_response: false" is not honoured: the answer is always the output.',
      ON_KEY,
    );
  }
  fields?.finish(INNER_LEFTOVERS);
  return present({ message, viaPerson, answerWithinMs, onReject: rework && readRework(reading, rework) });
}

export function readCancel(reading: Reading): Pick<CancelNode, 'reason' | 'scope'> {
  const fields = KIND_KEYS.cancel.cancel.read(reading.draft.fields);
  const reason = readMainText(reading, fields, CANCEL.reason);
  const scope = (fields && CANCEL.scope.read(fields)) ?? 'run';
  fields?.finish(INNER_LEFTOVERS);
  return { reason, scope };
}
