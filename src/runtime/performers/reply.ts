// Turns what an agent said into a checked result, or into the reason to ask it again.

import type { AgentExpectation, Result } from '../../engine/effects.ts';
import { preview } from '../../engine/query.ts';
import { type Values, writeTyped } from '../../engine/value.ts';
import { startOf } from '../../errors/shorten.ts';
import { asText, fieldOf, isContainer, isObject, parseJson } from '../../expression/evaluate.ts';
import { writeJson } from '../../expression/json.ts';
import { withoutReasoning } from '../../expression/reasoning.ts';
import { hasSignal } from '../../expression/signal.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { findJson } from './find-json.ts';
import { schemaMismatch } from './schema.ts';

export type Verdict = { result: Result } | { mismatch: string };

type StepExpectation = Exclude<AgentExpectation, { kind: 'text' }>;
type DecisionExpectation = Extract<AgentExpectation, { kind: 'decision' }>;

export const RESULT_KEYS = ['status', 'output', 'summary', 'branchLabel', 'transitionId'];

/** A reply that is JSON as a whole has no reasoning around it, whatever its strings hold. */
function answerIn(reply: string): string {
  return parseJson(reply) === undefined ? withoutReasoning(reply) : reply;
}

export function judgeText(
  reply: string,
  { schema, signal }: AgentExpectation & { kind: 'text' },
  values: Values,
): Verdict {
  const signalled = signal !== undefined && hasSignal(reply, signal);
  if (!schema || (signal !== undefined && !signalled)) return { result: { output: values.write(reply), signalled } };
  const candidates = findJson(answerIn(reply));
  let first: string | undefined;
  for (const data of candidates.slice(0, 50)) {
    const mismatch = schemaMismatch(data, schema);
    if (!mismatch) return { result: { output: values.write(writeJson(data)), signalled } };
    first ??= mismatch;
  }
  return { mismatch: first ?? 'It holds no JSON.' };
}

function byLabel({ branches }: DecisionExpectation, label: Json | undefined): string | undefined {
  const wanted = asText(label).trim().toLowerCase();
  return branches.find((branch) => branch.label.toLowerCase() === wanted)?.transitionId;
}

function chooseBranch(expects: DecisionExpectation, result: JsonObject, output: Json | undefined): string | undefined {
  const { branches, allowSummaryFallback } = expects;
  const byId = (id: Json | undefined): string | undefined =>
    branches.find((branch) => branch.transitionId === id)?.transitionId;
  const inOutput = (key: string): Json | undefined => (isContainer(output) ? fieldOf(output, key) : undefined);
  const words = (text: string): string =>
    ` ${text
      .toLowerCase()
      .split(/[^\p{L}\p{N}_]+/u)
      .join(' ')
      .trim()} `;
  const bySummary = (): string | undefined =>
    branches.find(({ label }) => words(asText(result.summary)).includes(words(label)) && words(label).trim() !== '')
      ?.transitionId;
  return (
    byId(result.transitionId) ??
    byLabel(expects, result.branchLabel) ??
    byId(inOutput('transitionId')) ??
    byLabel(expects, inOutput('branch')) ??
    (allowSummaryFallback ? bySummary() : undefined) ??
    branches.find((branch) => branch.isDefault)?.transitionId
  );
}

/** What is wrong with a result's own fields, whatever the step. */
export function malformed(result: JsonObject): string | undefined {
  if (result.status != null && result.status !== 'success' && result.status !== 'failure') {
    return `Its status must be "success" or "failure", not ${startOf(JSON.stringify(result.status), 60)}.`;
  }
  const notText = ['summary', 'branchLabel', 'transitionId'].find(
    (key) => result[key] != null && typeof result[key] !== 'string',
  );
  return notText && `Its ${notText} must be text.`;
}

export function judgeResult(result: JsonObject, expects: StepExpectation, values: Values): Verdict {
  const problem = malformed(result);
  if (problem) return { mismatch: problem };
  // An object that was sent as JSON text is that object.
  const decoded = typeof result.output === 'string' ? parseJson(result.output) : undefined;
  const needsFields = expects.kind !== 'instruction' || expects.schema !== undefined;
  const data = needsFields && isContainer(decoded) ? decoded : result.output;
  const output = data === undefined ? undefined : writeTyped(values, data);
  const summary = typeof result.summary === 'string' ? values.write(result.summary) : undefined;
  if (result.status === 'failure') {
    return {
      result: { output, summary, failed: preview(asText(result.summary), 2000) || 'The agent reported a failure.' },
    };
  }
  const mismatch = expects.schema && schemaMismatch(data ?? null, expects.schema);
  if (mismatch) return { mismatch: `Its output is wrong. ${mismatch}` };
  if (expects.kind === 'decision')
    return { result: { output, summary, transitionId: chooseBranch(expects, result, data) } };
  if (expects.kind === 'instruction') return { result: { output, summary } };
  const verdict = isObject(data) ? asText(data.verdict).trim().toLowerCase() : '';
  if (verdict === 'approved' || verdict === 'revise') return { result: { output, summary, verdict } };
  return { mismatch: 'Its output.verdict must be "approved" or "revise".' };
}

function isResult(data: Json): data is JsonObject {
  if (!isObject(data)) return false;
  const keys = Object.keys(data);
  return (
    keys.includes('output') ||
    keys.includes('branchLabel') ||
    (keys.every((key) => RESULT_KEYS.includes(key)) && !malformed(data))
  );
}

/** Judges a launched agent's reply to a flow's step, which should end in a result but may be only prose. */
export function judgeStepReply(reply: string, expects: StepExpectation, values: Values, isLastTry: boolean): Verdict {
  const answer = answerIn(reply);
  const whole = parseJson(answer);
  const candidates = findJson(answer);
  const result = candidates.find(
    (data): data is JsonObject => isResult(data) && (whole !== undefined || Object.keys(data).length > 0),
  );
  if (result) return judgeResult(result, expects, values);
  const bare = candidates.find(isObject);
  if (expects.kind === 'instruction' && !expects.schema)
    return judgeResult({ output: whole ?? reply }, expects, values);
  if (expects.kind !== 'decision' || bare)
    return judgeResult({ output: bare ?? candidates[0] ?? answer }, expects, values);

  const label =
    answer
      .trim()
      .split('\n')
      .at(-1)
      ?.replaceAll(/^[\s"'`*]+|[\s"'`*.]+$/g, '') ?? '';
  if (byLabel(expects, label) || isLastTry)
    return judgeResult({ branchLabel: label, summary: answer }, expects, values);
  return { mismatch: 'It names no branch.' };
}
