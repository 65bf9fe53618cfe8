// What a test or a trial puts in place of an agent or a command. Its result is judged as a real one is.
import type { TurnResult } from '../../agents/types.ts';
import { render } from '../../engine/binding.ts';
import type { Outcome, ProcessRequest, ShellRequest, TurnOutcome, TurnRequest } from '../../engine/effects.ts';
import type { Values } from '../../engine/value.ts';
import { endOf } from '../../errors/shorten.ts';
import { asText, isObject, parseJson } from '../../expression/evaluate.ts';
import type { ShellStub } from '../../store/trial.ts';
import { captured, judgeShell } from '../performers/shell.ts';
import { turnOutcome } from '../performers/turn.ts';

/** An answer of `{$error: TEXT}`, `{$quota: TEXT}` or `{$down: TEXT}` is a turn that fails in that way. */
function failureIn(answer: string): Pick<TurnResult, 'error' | 'outage'> {
  const data = /^\{"\$(error|quota|down)"/.test(answer) ? parseJson(answer) : undefined;
  if (!isObject(data)) return {};
  if ('$quota' in data) return { error: { message: asText(data.$quota), class: 'fatal' }, outage: { kind: 'quota' } };
  if ('$down' in data) return { error: { message: asText(data.$down), class: 'transient' }, outage: { kind: 'down' } };
  return { error: { message: asText(data.$error), class: 'other' } };
}

export function answeredTurn(request: TurnRequest, turn: TurnResult, values: Values): TurnOutcome {
  const { candidate, limits, from } = request;
  const candidates = 1 + ((limits.fallback ?? from.fallback)?.length ?? 0);
  return turnOutcome({ ...turn, ...failureIn(turn.text), candidate, candidates }, request, values);
}

function stubbedProcess(request: ProcessRequest, take: () => ShellStub, values: Values): Outcome {
  for (const [, bound] of [...request.inputs, ...(request.env ?? [])]) render(bound, values);
  for (const { value } of request.variables) render(value, values);
  const { stdout, stderr, exitCode } = take();
  const message = `It exited with code ${exitCode}.\n${endOf(stderr.trim() || stdout.trim(), 2000)}`.trimEnd();
  const printed = [stdout, stderr].map((text) => endOf(text.trim(), 2000)).join('\n');
  return {
    type: 'process',
    exitCode,
    output: values.write(stdout.replace(/(?<!\n)\n+$/, '')),
    stderr: stderr ? values.write(stderr) : undefined,
    printed: request.until && exitCode !== 0 ? printed.trim() : undefined,
    problem: exitCode === 0 ? undefined : { message, class: 'other' },
  };
}

/** It throws as the real performer would, for a reference to a missing field, and then takes no stub. */
export function stubbedCommand(request: ProcessRequest | ShellRequest, take: () => ShellStub, values: Values): Outcome {
  if (request.type === 'process') return stubbedProcess(request, take, values);
  render(request.command, values);
  const { stdout, stderr, exitCode } = take();
  const report = { stdout: captured(stdout), stderr: captured(stderr), exitCode, durationMs: 0 };
  return { type: 'shell', result: judgeShell({ kind: 'shell', settings: request.settings }, report, values) };
}
