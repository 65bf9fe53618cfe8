// What a case puts in place of agents, commands and people. Their results are judged as a real run's are.

import type { TurnResult } from '../../agents/types.ts';
import { render } from '../../engine/binding.ts';
import type { Effect, Outcome, ProcessRequest, ShellRequest, TurnRequest } from '../../engine/effects.ts';
import type { Values } from '../../engine/value.ts';
import { choiceOf } from '../../engine/waits/choice.ts';
import type { Ask, SentSignal } from '../../engine/waits/types.ts';
import { endOf } from '../../errors/shorten.ts';
import { asText, isObject, parseJson } from '../../expression/evaluate.ts';
import { writeJson } from '../../expression/json.ts';
import type { RunContext } from '../../runtime/context.ts';
import { launchPrompt } from '../../runtime/performers/prompt.ts';
import { scriptedReply } from '../../runtime/performers/scripted.ts';
import { captured, judgeShell } from '../../runtime/performers/shell.ts';
import { turnOutcome } from '../../runtime/performers/turn.ts';
import type { Case, ShellStub } from './cases.ts';

const SILENT: ShellStub = { stdout: '', stderr: '', exitCode: 0 };

/** An answer of `{$error: TEXT}`, `{$quota: TEXT}` or `{$down: TEXT}` is a turn that fails in that way. */
function failureIn(answer: string): Pick<TurnResult, 'error' | 'outage'> {
  const data = /^\{"\$(error|quota|down)"/.test(answer) ? parseJson(answer) : undefined;
  if (!isObject(data)) return {};
  if ('$quota' in data) return { error: { message: asText(data.$quota), class: 'fatal' }, outage: { kind: 'quota' } };
  if ('$down' in data) return { error: { message: asText(data.$down), class: 'transient' }, outage: { kind: 'down' } };
  return { error: { message: asText(data.$error), class: 'other' } };
}

export class StandIns {
  /** The nodes that the case says nothing for. */
  readonly missing = {
    answers: new Set<string>(),
    shell: new Set<string>(),
    approvals: new Set<string>(),
    signals: new Set<string>(),
  };
  private readonly places = new Map<unknown, number>();
  private readonly given: Case;
  private readonly run: RunContext;
  private readonly values: Values;

  constructor(given: Case, run: RunContext, values: Values) {
    this.given = given;
    this.run = run;
    this.values = values;
  }

  /** The next of a node's list, whose last entry repeats. */
  private take<Stub>(lists: Map<string, Stub[]>, names: string[]): Stub | undefined {
    const list = lists.get(names.find((name) => lists.has(name)) ?? '*');
    const place = this.places.get(list) ?? 0;
    this.places.set(list, place + 1);
    return list?.[Math.min(place, list.length - 1)];
  }

  private shellStub(names: string[]): ShellStub {
    const stub = this.take(this.given.shell, names);
    if (!stub) this.missing.shell.add(names[0] ?? '');
    return stub ?? SILENT;
  }

  private turn(request: TurnRequest, names: string[]): Outcome {
    // Rendering the prompt is where a reference to a missing field fails.
    launchPrompt(this.run, request);
    const turn = scriptedReply(this.given.answers, names, this.run.answerPlaces);
    if (turn.error) this.missing.answers.add(names[0] ?? '');
    const { candidate, limits, from } = request;
    const candidates = 1 + ((limits.fallback ?? from.fallback)?.length ?? 0);
    return turnOutcome({ ...turn, ...failureIn(turn.text), candidate, candidates }, request, this.values);
  }

  private process(request: ProcessRequest, names: string[]): Outcome {
    const { values } = this;
    for (const [, bound] of [...request.inputs, ...(request.env ?? [])]) render(bound, values);
    for (const { value } of request.variables) render(value, values);
    const { stdout, stderr, exitCode } = this.shellStub(names);
    const message = `It exited with code ${exitCode}.\n${endOf(stderr.trim() || stdout.trim(), 2000)}`.trimEnd();
    return {
      type: 'process',
      exitCode,
      output: values.write(stdout.replace(/(?<!\n)\n+$/, '')),
      stderr: stderr ? values.write(stderr) : undefined,
      printed:
        request.until && exitCode !== 0
          ? [stdout, stderr]
              .map((text) => endOf(text.trim(), 2000))
              .join('\n')
              .trim()
          : undefined,
      problem: exitCode === 0 ? undefined : { message, class: 'other' },
    };
  }

  private shell({ command, settings }: ShellRequest, names: string[]): Outcome {
    render(command, this.values);
    const { stdout, stderr, exitCode } = this.shellStub(names);
    const report = { stdout: captured(stdout), stderr: captured(stderr), exitCode, durationMs: 0 };
    return { type: 'shell', result: judgeShell({ kind: 'shell', settings }, report, this.values) };
  }

  /** Nothing for a node that the case runs for real. It throws as the real performer would. */
  outcomeOf(effect: Effect & { type: 'turn' | 'process' | 'shell' }, names: string[]): Outcome | undefined {
    if (effect.type === 'turn') return this.turn(effect, names);
    if (names.some((name) => this.given.real.has(name))) return undefined;
    return effect.type === 'process' ? this.process(effect, names) : this.shell(effect, names);
  }

  /** Nothing lets the wait run out. */
  signalFor(names: string[], event: string): SentSignal | undefined {
    const payload = this.take(this.given.signals, names);
    if (payload === undefined) this.missing.signals.add(names[0] ?? '');
    return payload === undefined ? undefined : { event, payload: this.values.write(writeJson(payload), true) };
  }

  /** Nothing leaves the gate or the question open. */
  answerTo(names: string[], ask?: Ask): Outcome | undefined {
    const stub = this.take(this.given.approvals, names);
    if (!stub) this.missing.approvals.add(names[0] ?? '');
    if (!stub || stub.verdict === 'wait') return undefined;
    const text = stub.text ? this.values.write(stub.text) : undefined;
    if (ask) {
      const chosen = choiceOf(ask, {
        ...stub,
        approved: stub.verdict === 'answer' ? undefined : stub.verdict === 'approve',
      });
      if (typeof chosen !== 'string') return { type: 'choice', chosen, text, via: 'api' };
      return {
        type: 'failed',
        problem: { message: `The case's answer does not fit. The question ${chosen}`, class: 'fatal' },
      };
    }
    return { type: 'gate', approved: stub.verdict === 'approve', text, via: 'api' };
  }
}
