// An evaluation's folder in the home: what it is to do, each finished trial, and who is at work on it.
import { appendFileSync, linkSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { codeOf, Refusal } from '../errors/refusal.ts';
import { parseJson, readJson, writeJson } from '../expression/json.ts';
import type { JsonObject } from '../expression/types.ts';
import { type Identity, isAlive, ownIdentity } from '../process/identity.ts';
import type { TrialResult } from '../record/evals.ts';
import type { Definition, Source } from '../workflow/source.ts';
import { statOf, writeWhole, writing } from '../workspace/files.ts';
import { HOME_ADVICE } from '../workspace/home.ts';
import { entriesOf } from '../workspace/layers.ts';
import type { Place } from '../workspace/types.ts';

export interface AgentFlags {
  provider?: string;
  model?: string;
}

export interface PinnedVariant extends AgentFlags {
  name: string;
  inputs: JsonObject;
  ref?: string;
  workflow: string;
  definitionHash: string;
  definition: Definition;
  /** The folder with its commands, scripts and instruction files. */
  copy?: string;
}

/** All that an evaluation's trials depend on, fixed at its start. */
export interface Plan {
  id: string;
  project: string;
  startedAt: string;
  source: Source;
  repeat: number;
  variants: PinnedVariant[];
  cases: { name: string; checkout: string }[];
  judge: AgentFlags;
}

export const trialCount = ({ repeat, variants, cases }: Plan): number => repeat * variants.length * cases.length;

export class Ledger {
  readonly plan: Plan;
  private readonly home: string;
  private readonly folder: string;

  private constructor(home: string, plan: Plan) {
    this.home = home;
    this.plan = plan;
    this.folder = join(home, 'evals', plan.id);
  }

  static create(home: string, plan: Plan): Ledger {
    const ledger = new Ledger(home, plan);
    ledger.write(() => writeWhole(join(ledger.folder, 'plan.json'), writeJson(plan)));
    return ledger;
  }

  /** Newest first. */
  static all(home: string, prefix = ''): Ledger[] {
    return entriesOf(join(home, 'evals'))
      .filter(({ name }) => name.startsWith(prefix))
      .map(({ name }) => join(home, 'evals', name, 'plan.json'))
      .filter(statOf)
      .map((file) => new Ledger(home, readJson<Plan>(readFileSync(file, 'utf8'))))
      .sort((a, b) => b.plan.startedAt.localeCompare(a.plan.startedAt));
  }

  static find({ home, project }: Place, id: string): Ledger {
    const prefix = id.trim().toLowerCase();
    const latest = (): Ledger[] => Ledger.all(home).filter(({ plan }) => plan.project === project);
    const [first, second] = prefix === 'last' ? latest().slice(0, 1) : prefix ? Ledger.all(home, prefix) : [];
    if (!first) throw new Refusal('not-found', `There is no evaluation "${id}". List them with: tramline eval --list`);
    if (second) throw new Refusal('usage', `"${id}" starts more than one evaluation's id. Give more of it.`);
    return first;
  }

  private write(action: () => void): void {
    writing(`the home ${this.home}`, HOME_ADVICE, action);
  }

  /** A line that a kill cut short is passed over. */
  results(): TrialResult[] {
    const file = join(this.folder, 'trials.jsonl');
    const lines = statOf(file) ? readFileSync(file, 'utf8').split('\n') : [];
    return lines.filter((line) => parseJson(line) !== undefined).map((line) => JSON.parse(line));
  }

  /** The line break comes first, so that it ends a line that was cut short. */
  add(result: TrialResult): void {
    this.write(() => appendFileSync(join(this.folder, 'trials.jsonl'), `\n${JSON.stringify(result)}`));
  }

  private owner(): { epoch: number; isAtWork: boolean } {
    const epoch = Math.max(
      0,
      ...entriesOf(this.folder).map(({ name }) => Number(/^owner-(\d+)$/.exec(name)?.[1] ?? 0)),
    );
    const text = epoch > 0 ? readFileSync(join(this.folder, `owner-${epoch}`), 'utf8') : '';
    return { epoch, isAtWork: text !== '' && isAlive(JSON.parse(text) as Identity) };
  }

  get isRunning(): boolean {
    return this.owner().isAtWork;
  }

  /** Gives the function that lets go. Of two processes that claim it at once, only one can make the next link. */
  claim(): () => void {
    const { epoch, isAtWork } = this.owner();
    const taken = new Refusal('conflict', `The evaluation ${this.plan.id} is running. Wait for it, or stop it first.`);
    if (isAtWork) throw taken;
    const [draft, file] = [join(this.folder, `claim-${process.pid}`), join(this.folder, `owner-${epoch + 1}`)];
    this.write(() => writeWhole(draft, JSON.stringify(ownIdentity())));
    try {
      linkSync(draft, file);
    } catch (error) {
      throw codeOf(error) === 'EEXIST' ? taken : error;
    } finally {
      rmSync(draft);
    }
    return () => this.write(() => writeWhole(file, ''));
  }
}
