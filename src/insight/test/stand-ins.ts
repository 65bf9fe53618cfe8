// What a case puts in place of agents, commands and people.

import type { Effect, Outcome, TurnRequest } from '../../engine/effects.ts';
import type { Event, Key } from '../../engine/events.ts';
import type { Values } from '../../engine/value.ts';
import { choiceOf } from '../../engine/waits/choice.ts';
import type { Ask, SentSignal } from '../../engine/waits/types.ts';
import { writeJson } from '../../expression/json.ts';
import type { RunContext } from '../../runtime/context.ts';
import { launchPrompt } from '../../runtime/performers/prompt.ts';
import { scriptedReply } from '../../runtime/performers/scripted.ts';
import { answeredTurn, stubbedCommand } from '../../runtime/stand-ins/outcomes.ts';
import type { ShellStub } from '../../store/trial.ts';
import type { Case } from './cases.ts';

const SILENT: ShellStub = { stdout: '', stderr: '', exitCode: 0 };

/** Keeps a place in each list of a case. */
export class Lists {
  private readonly places = new Map<unknown, number>();

  /** The next of a node's list, whose last entry repeats. */
  take<Stub>(lists: Map<string, Stub[]>, names: string[]): Stub | undefined {
    const list = lists.get(names.find((name) => lists.has(name)) ?? '*');
    const place = this.places.get(list) ?? 0;
    this.places.set(list, place + 1);
    return list?.[Math.min(place, list.length - 1)];
  }
}

export class StandIns {
  /** The nodes that the case says nothing for. */
  readonly missing = {
    answers: new Set<string>(),
    shell: new Set<string>(),
    approvals: new Set<string>(),
    signals: new Set<string>(),
  };
  /** What a real run's journal would say of each prompt. */
  readonly prompted: Event[] = [];
  private readonly lists = new Lists();
  private readonly given: Case;
  private readonly run: RunContext;
  private readonly values: Values;

  constructor(given: Case, run: RunContext, values: Values) {
    this.given = given;
    this.run = run;
    this.values = values;
  }

  private shellStub(names: string[]): ShellStub {
    const stub = this.lists.take(this.given.shell, names);
    if (!stub) this.missing.shell.add(names[0] ?? '');
    return stub ?? SILENT;
  }

  private turn(request: TurnRequest & { key: Key }, names: string[]): Outcome {
    // Rendering the prompt is where a reference to a missing field fails.
    const prompt = this.values.write(launchPrompt(this.run, request));
    this.prompted.push({ type: 'turn.prompted', prompt, provider: 'scripted', at: 0, ...request.key });
    const turn = scriptedReply(this.given.answers, names, this.run.answerPlaces);
    if (turn.error) this.missing.answers.add(names[0] ?? '');
    return answeredTurn(request, turn, this.values);
  }

  /** Nothing for a node that the case runs for real. It throws as the real performer would. */
  outcomeOf(effect: Effect & { type: 'turn' | 'process' | 'shell' }, names: string[]): Outcome | undefined {
    if (effect.type === 'turn') return this.turn(effect, names);
    if (names.some((name) => this.given.real.has(name))) return undefined;
    return stubbedCommand(effect, () => this.shellStub(names), this.values);
  }

  /** Nothing lets the wait run out. */
  signalFor(names: string[], event: string): SentSignal | undefined {
    const payload = this.lists.take(this.given.signals, names);
    if (payload === undefined) this.missing.signals.add(names[0] ?? '');
    return payload === undefined ? undefined : { event, payload: this.values.write(writeJson(payload), true) };
  }

  /** Nothing leaves the gate or the question open. */
  answerTo(names: string[], ask?: Ask): Outcome | undefined {
    const stub = this.lists.take(this.given.approvals, names);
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
