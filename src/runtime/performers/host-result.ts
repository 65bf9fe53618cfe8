import { type Expectation, NO_USAGE, type Outcome, type ShellExpectation } from '../../engine/effects.ts';
import type { Values } from '../../engine/value.ts';
import { Refusal } from '../../errors/refusal.ts';
import { startOf } from '../../errors/shorten.ts';
import { asText, isObject, parseJson } from '../../expression/evaluate.ts';
import { isNumber, rounded } from '../../expression/json.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { judgeResult, malformed, RESULT_KEYS } from './reply.ts';
import { captured, judgeShell, readCapture } from './shell.ts';
import { turnOutcome } from './turn.ts';

const HOST = { provider: 'host', model: null, usage: NO_USAGE };

export function refuseResult(problem: string): Refusal {
  return new Refusal(
    'usage',
    `The result was not accepted. ${problem} The step is still open: send a corrected result with its ticket.`,
  );
}

function decoded(data: Json | undefined): Json | undefined {
  return typeof data === 'string' ? parseJson(data) : data;
}

function shellOutcome(result: JsonObject, expects: ShellExpectation, values: Values): Outcome {
  const output = decoded(result.output) ?? (result.status === 'failure' ? {} : undefined);
  if (!isObject(output))
    throw refuseResult("Its output must be an object with the command's exitCode, stdout and stderr.");
  const { capture, settings } = expects;
  const files = capture === undefined ? undefined : readCapture(capture);
  const claimedHash = /[0-9a-f]{64}/.exec(asText(output.outputHash).toLowerCase())?.[0];
  if (settings.verifyHash && (!files || files.outputHash !== claimedHash)) {
    const why = !claimedHash
      ? 'The result has no outputHash'
      : files
        ? `The outputHash is not that of ${capture}`
        : `Nothing was captured at ${capture}`;
    return {
      type: 'failed',
      problem: { message: `${why}, so the report of this command cannot be trusted.`, class: 'fatal' },
    };
  }
  const claimedCode = rounded(decoded(output.exitCode));
  const exitCode = files?.exitCode ?? (Number.isInteger(claimedCode) ? Number(claimedCode) : null);
  if (exitCode === null && result.status !== 'failure') throw refuseResult('Its output.exitCode must be an integer.');
  const report = {
    stdout: captured(asText(output.stdout)),
    stderr: captured(asText(output.stderr)),
    durationMs: isNumber(output.durationMs) ? Number(output.durationMs) : null,
    outputHash: claimedHash,
    ...files,
    exitCode,
  };
  const trouble = exitCode === null ? asText(result.summary) || 'The command did not finish.' : undefined;
  const summary = typeof result.summary === 'string' ? values.write(result.summary) : undefined;
  return { type: 'shell', byHost: true, result: { ...judgeShell(expects, report, values, trouble), summary } };
}

/** What a host agent's result means for its step. It throws a `Refusal` for one that leaves the step open. */
export function hostOutcome(given: Json, expects: Expectation, values: Values): Outcome {
  const result = decoded(given);
  if (!isObject(result)) throw refuseResult('It must be a JSON object.');
  const keys = Object.keys(result);
  if (keys.length > 0 && !keys.some((key) => RESULT_KEYS.includes(key))) {
    throw refuseResult(
      `It has none of the fields ${RESULT_KEYS.join(', ')}. Put what the step produced under "output".`,
    );
  }
  const problem = malformed(result);
  if (problem) throw refuseResult(problem);
  if (expects.kind === 'shell') return shellOutcome(result, expects, values);
  if (expects.kind !== 'text') {
    const verdict = judgeResult(result, expects, values);
    if ('mismatch' in verdict) throw refuseResult(verdict.mismatch);
    return { type: 'turn', ...HOST, ...verdict };
  }
  if (result.status === 'failure') {
    const message = startOf(asText(result.summary ?? result.output), 2000) || 'The agent reported a failure.';
    return { type: 'turn', ...HOST, problem: { message, class: 'other' } };
  }
  if (result.output === undefined) throw refuseResult('It needs "output", which is your reply.');
  return turnOutcome({ ...HOST, text: asText(result.output) }, { expects }, values);
}
