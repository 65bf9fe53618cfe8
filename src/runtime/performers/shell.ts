// A flow's shell step. Whoever runs the command, the engine judges it by its exit code and keeps the limits.

import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { render } from '../../engine/binding.ts';
import type { Outcome, Result, ShellExpectation, ShellRequest } from '../../engine/effects.ts';
import { strictSource } from '../../engine/errexit.ts';
import { Failure } from '../../engine/failure.ts';
import { type Values, writeTyped } from '../../engine/value.ts';
import { endOf } from '../../errors/shorten.ts';
import { quoteFor } from '../../expression/quote.ts';
import type { JsonObject } from '../../expression/types.ts';
import { digestOfFile, readRange } from '../../store/values.ts';
import type { Job, RunContext } from '../context.ts';
import { requireCredentials } from '../kept-environment.ts';
import { unfinishedTail } from '../secrets.ts';
import { ARGUMENT_LIMIT, bash, execute, workingFolder } from './execute.ts';

const DEFAULT_TIMEOUT_MS = 10 * 60 * 1000;

/** Text of which only as much is read as is kept. */
export interface Captured {
  bytes: number;
  slice(start: number, end: number): Buffer;
}

export interface ShellReport {
  stdout: Captured;
  stderr: Captured;
  exitCode: number | null;
  durationMs: number | null;
  outputHash?: string;
}

export function captured(text: string): Captured {
  const all = Buffer.from(text);
  return { bytes: all.length, slice: (start, end) => all.subarray(start, end) };
}

/** It runs in a subshell, so that its `exit` does not end a host agent's own shell, whose options may be anything. */
function wrap(command: string, capture: string): string {
  const [file, exitFile, folder] = [capture, `${capture}.exit`, dirname(capture)].map((path) => quoteFor('bare', path));
  return `(set +e; mkdir -p ${folder}; (
${command}
) >|${file} 2>&1; code=$?; echo "$code" >|${exitFile}
if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <${file}; exit "$code")`;
}

/**
 * A host agent's shell may run the command before an `&&`, where `set -e` does nothing even in a subshell.
 * So a command with `errexit` gets a bash of its own.
 */
function inOwnBash(run: RunContext, text: string): string {
  if (Buffer.byteLength(text) <= ARGUMENT_LIMIT) return `bash -c ${quoteFor('bare', text)}`;
  return `bash ${quoteFor('bare', run.values.path({ text }))}`;
}

function commandOf(run: RunContext, request: ShellRequest): string {
  const written = render(request.command, run.values);
  if (written.includes('\0'))
    throw new Failure('A value in the command holds a NUL byte, which no shell can take.', 'fatal');
  return request.errexit ? inOwnBash(run, strictSource(written)) : written;
}

export function prepareShell(
  run: RunContext,
  request: ShellRequest,
): { command: string; cwd: string; expects: ShellExpectation } {
  const { settings, captureToFile } = request;
  const cwd = workingFolder(run);
  const command = commandOf(run, request);
  if (!captureToFile && !settings.verifyHash) return { command, cwd, expects: { kind: 'shell', settings } };
  const capture = Array.isArray(captureToFile)
    ? resolve(cwd, render(captureToFile, run.values))
    : join(mkdtempSync(join(tmpdir(), 'tramline-')), 'output');
  // An earlier visit's files must not vouch for this one.
  rmSync(`${capture}.exit`, { force: true });
  return { command: wrap(command, capture), cwd, expects: { kind: 'shell', settings, capture } };
}

/** What the wrapper left, read from the path that the engine chose. */
export function readCapture(capture: string): Pick<ShellReport, 'stdout' | 'exitCode' | 'outputHash'> | undefined {
  try {
    const exitCode = Number.parseInt(readFileSync(`${capture}.exit`, 'utf8'), 10);
    const stdout: Captured = {
      bytes: statSync(capture).size,
      slice: (start, end) => readRange(capture, start, end - start),
    };
    return Number.isInteger(exitCode) ? { stdout, exitCode, outputHash: digestOfFile(capture) } : undefined;
  } catch {
    return undefined;
  }
}

export function judgeShell(
  { settings, capture }: ShellExpectation,
  report: ShellReport,
  values: Values,
  trouble?: string,
): Result {
  let truncated = false;
  const keep = (text: Captured, limit: number): string => {
    const head = text.slice(0, Math.min(text.bytes, limit));
    if (text.bytes <= limit) return head.toString();
    truncated ||= limit > 0;
    return head.subarray(0, head.length - unfinishedTail(head, [])).toString();
  };
  const { exitCode, durationMs, outputHash } = report;
  const stdout = keep(report.stdout, settings.captureStdout ? settings.stdoutMaxBytes : 0);
  const stderr = keep(report.stderr, settings.stderrMaxBytes);
  const output: JsonObject = { stdout, stderr, exitCode, durationMs };
  if (truncated) output.truncated = true;
  if (capture) Object.assign(output, { capturedFile: capture, outputHash: outputHash ?? null });
  const tail = endOf(stderr.trim() || stdout.trim(), 2000);
  const why = trouble ?? `It exited with code ${exitCode}, not ${settings.expectedExitCodes.join(' or ')}.`;
  const passed = exitCode !== null && settings.expectedExitCodes.includes(exitCode);
  return { output: writeTyped(values, output), failed: passed ? undefined : `${why}${tail && `\n${tail}`}` };
}

/**
 * For a sandboxed step, Tramline opens no path that the step could turn into a link. And a file of Tramline's must not
 * hold a secret. So the output is taken from the stream, and a file that the step names is written from inside.
 */
function prepareStreamed(run: RunContext, request: ShellRequest): ReturnType<typeof prepareShell> {
  const { settings, captureToFile } = request;
  const [cwd, command] = [workingFolder(run), commandOf(run, request)];
  if (!Array.isArray(captureToFile))
    return { command: captureToFile ? `exec 2>&1; ${command}` : command, cwd, expects: { kind: 'shell', settings } };
  const capture = resolve(cwd, render(captureToFile, run.values));
  const shown = `${wrap(command, capture)} >/dev/null; code=$?; cat ${quoteFor('bare', capture)}; exit "$code"`;
  return { command: shown, cwd, expects: { kind: 'shell', settings, capture } };
}

export async function performShell(job: Job, request: ShellRequest): Promise<Outcome> {
  const { run } = job;
  const isStreamed = job.openSandbox !== undefined || job.hider !== undefined;
  const { command, cwd, expects } = (isStreamed ? prepareStreamed : prepareShell)(run, request);
  const written = request.command.filter((part) => typeof part === 'string').join(' ');
  if (!job.openSandbox) requireCredentials(run.setup.kept, run.environment(), written);
  const started = performance.now();
  const timeoutMs = request.settings.timeoutMs ?? DEFAULT_TIMEOUT_MS;
  let cancelled = false;
  const watched: Job = {
    ...job,
    onCancel: (end) =>
      job.onCancel(() => {
        cancelled = true;
        end();
      }),
  };
  // `verifyHash` is a check on a host agent. Here its wrapper would only hide the output from those who watch the run.
  const hashed = request.settings.verifyHash && !Array.isArray(request.captureToFile) ? expects.capture : undefined;
  const source = hashed ? `exec 2>&1; ${commandOf(run, request)}` : command;
  const { problem, ...ran } = await execute(watched, bash(run, source), { cwd, env: run.environment(), timeoutMs });
  if (hashed && !problem) {
    writeFileSync(hashed, ran.stdout.slice(0, ran.stdout.bytes));
    writeFileSync(`${hashed}.exit`, `${ran.exitCode}\n`);
  }
  if (problem && (cancelled || problem.class === 'fatal')) return { type: 'failed', problem };
  let fromFiles: Partial<ShellReport> | undefined;
  if (isStreamed && request.captureToFile) {
    const stored = run.values.store(ran.stdout.slice(0, ran.stdout.bytes));
    expects.capture ??= run.values.path(stored);
    fromFiles = { outputHash: stored.digest };
  } else if (expects.capture && !problem) fromFiles = readCapture(expects.capture);
  const report = { ...ran, durationMs: Math.round(performance.now() - started), ...fromFiles };
  return { type: 'shell', result: judgeShell(expects, report, run.values, problem?.message) };
}
