// Reads the cases of a test file, and checks them against the workflow that they are for.

import type { NodeStatus, RunStatus } from '../../engine/events.ts';
import { isContainer, isObject } from '../../expression/evaluate.ts';
import { writeJson } from '../../expression/json.ts';
import type { Json, JsonObject } from '../../expression/types.ts';
import { kindOf, type Member, membersNamed } from '../../runtime/stand-ins/names.ts';
import type { ShellStub } from '../../store/trial.ts';
import { Fields, ON_KEY, type Where } from '../../workflow/fields.ts';
import { bindInputs } from '../../workflow/inputs.ts';
import type { Program, Question, Site } from '../../workflow/model.ts';
import { didYouMean } from '../../workflow/suggest.ts';
import { unitsById } from '../../workflow/units.ts';
import { listed } from '../words.ts';

export interface GateStub {
  /** `answer` is for a question alone. */
  verdict: (typeof VERDICTS)[number] | 'answer';
  choose?: string[];
  text?: string;
}

export interface Case {
  name: string;
  site: Site;
  inputs: [string, Json][];
  arguments: string;
  answers: Record<string, Json>;
  shell: Map<string, ShellStub[]>;
  approvals: Map<string, GateStub[]>;
  /** The payloads that each wait for an event is sent. */
  signals: Map<string, Json[]>;
  real: Set<string>;
  expect: {
    status?: RunStatus;
    output?: Json;
    error?: string;
    nodes: Map<string, NodeStatus>;
    /** The texts that a node's output, or its prompt, must contain. */
    outputs: Map<string, string[]>;
    prompts: Map<string, string[]>;
  };
}

const VERDICTS = ['approve', 'reject', 'wait'] as const;
const ENDINGS = ['succeeded', 'failed', 'cancelled', 'paused'] as const;

/** What each section of a case stands in for. */
const SECTIONS = {
  answers: ['calls no agent', callsAgent],
  shell: ['runs no command', runsCommand],
  real: ['runs no command', runsCommand],
  approvals: ['asks for no approval', () => true],
  signals: ['waits for no event', (member: Member) => 'wait' in member && 'event' in member.wait.on],
  nodes: ['', () => true],
  outputs: ['', () => true],
  prompts: ['calls no agent', callsAgent],
} satisfies Record<string, [string, (member: Member) => boolean]>;

function callsAgent(member: Member): boolean {
  return 'agent' in member || 'limits' in member || 'onReject' in member;
}

function runsCommand(member: Member): boolean {
  if ('wait' in member) return 'check' in member.wait.on;
  return 'body' in member || 'command' in member || ('until' in member && member.until?.bash !== undefined);
}

/** An unknown key is an error here, because a misspelt expectation would pass for ever. */
export function refuseUnknown(fields: Fields, known: string[]): void {
  for (const key of Object.keys(fields.data)) {
    if (known.includes(key) || key.startsWith('x-')) continue;
    const hint = didYouMean(key, known) || ` The keys here are ${known.join(', ')}.`;
    fields.error(key, 'unknown-key', `Unknown key "${key}".${hint}`, ON_KEY);
  }
}

/** One item, or a list with one for each time. */
function oneOrMore<Item>(map: Fields, name: string, read: (item: Json, where: Where) => Item | undefined): Item[] {
  const given = map.data[name] ?? null;
  if (Array.isArray(given) && given.length === 0) map.error(name, 'invalid-value', `The list for "${name}" is empty.`);
  const items = Array.isArray(given) ? given.map((item, index) => read(item, [name, index])) : [read(given, name)];
  return items.filter((item) => item !== undefined);
}

function readShell(map: Fields, name: string): ShellStub[] {
  return oneOrMore(map, name, (item, where) => {
    if (!isObject(item))
      return map.error(where, 'invalid-value', 'A shell stub is a map, such as { stdout: ok, exitCode: 0 }.');
    const stub = new Fields(item, map.at(where), map.findings);
    refuseUnknown(stub, ['stdout', 'stderr', 'exitCode']);
    const stdout = stub.raw('stdout') ?? '';
    return {
      stdout: typeof stdout === 'string' ? stdout : writeJson(stdout),
      stderr: stub.text('stderr') ?? '',
      exitCode: stub.integer('exitCode', 0) ?? 0,
    };
  });
}

/** Every text contains the empty one, so that would pass for ever. */
function readTexts(map: Fields, name: string): string[] | undefined {
  const texts = map.require(name, 'the text to look for, or a list of them') ? map.texts(name) : undefined;
  if (texts?.length !== 0 && !texts?.includes('')) return texts;
  return map.error(name, 'invalid-value', `The text to look for in "${name}" is empty.`);
}

/** A payload may itself be a list, so one for each time is written `{ $each: [FIRST, SECOND] }`. */
function readSignals(map: Fields, name: string): Json[] {
  const given = map.data[name] ?? null;
  return isObject(given) && Array.isArray(given.$each) ? given.$each : [given];
}

/** `{ choose: ID, message: TEXT }`, or a word alone: an option's id, or the text where there are no options. */
function readAnswer(map: Fields, item: Json, where: Where, { options }: Question): GateStub | undefined {
  const data = isObject(item) ? item : { [options ? 'choose' : 'message']: item };
  const answer = new Fields(data, map.at(where), map.findings);
  refuseUnknown(answer, ['choose', 'message']);
  const choose = answer.texts('choose') ?? [];
  const ids = !options ? [] : 'list' in options ? options.list.map(({ id }) => id) : choose;
  const unknown = choose.find((id) => !ids.includes(id));
  if (unknown === undefined) return { verdict: 'answer', choose, text: answer.text('message') };
  return map.error(
    where,
    'invalid-value',
    `"${unknown}" is not among the options: ${listed(ids, 20) || 'it has none'}.`,
  );
}

function readApprovals(map: Fields, name: string, question: Question | undefined): GateStub[] {
  return oneOrMore(map, name, (item, where) => {
    const [[word, text] = [], more] = isObject(item) ? Object.entries(item) : [[item, undefined] as const];
    const verdict = VERDICTS.find((each) => each === word);
    if (verdict && !more && text !== null && !isContainer(text))
      return { verdict, text: text === undefined ? text : String(text) };
    if (question) return readAnswer(map, item, where, question);
    return map.error(
      where,
      'invalid-value',
      'An approval is approve, reject or wait, or has a text, as in { reject: Too long }.',
    );
  });
}

export class CaseReader {
  private readonly program: Program;
  private readonly known = new Map<string, Member[]>();
  private readonly moreKeys: string[];

  /** `moreKeys` are those that the caller reads. */
  constructor(program: Program, moreKeys: string[] = []) {
    this.program = program;
    this.moreKeys = moreKeys;
  }

  private checkName(fields: Fields, where: Where, name: string, section: keyof typeof SECTIONS): void {
    if (name === '*' && ['answers', 'shell', 'approvals', 'signals'].includes(section)) return;
    const members = this.known.get(name) ?? membersNamed(this.program, name);
    this.known.set(name, members);
    const pointing = section === 'real' ? undefined : ON_KEY;
    const [lack, fits] = SECTIONS[section];
    const { root, children } = this.program;
    if (members[0] === undefined) {
      const ids = [root, ...Object.values(children)].flatMap((workflow) => [...unitsById(workflow).keys()]);
      const hint = didYouMean(name, ids) || ` It has ${listed(ids, 20)}.`;
      fields.error(where, 'unknown-node', `"${root.name}" has no node or step "${name}".${hint}`, pointing);
    } else if (!members.some(fits)) {
      const message = `"${name}" is of the kind ${kindOf(members[0])} and ${lack}, so this has no effect.`;
      if (section === 'prompts')
        fields.error(where, 'invalid-value', `"${name}" ${lack}, so it has no prompt.`, pointing);
      else fields.warn(where, 'unused-stub', message, pointing);
    } else if (section === 'real' && members.some((member) => member.irreversible)) {
      const message = `"${name}" is irreversible, and no person answers a test's gates. Give it a stub under "shell".`;
      fields.error(where, 'real-irreversible', message);
    }
  }

  private section<Item>(
    parent: Fields | undefined,
    key: keyof typeof SECTIONS,
    read: (map: Fields, name: string) => Item | undefined,
  ): [string, Item][] {
    const checked = (map: Fields, name: string): Item | undefined => {
      this.checkName(map, name, name, key);
      return read(map, name);
    };
    return Object.entries(parent?.record(key, checked) ?? {});
  }

  private questionNamed(name: string): Question | undefined {
    return this.known.get(name)?.find((member): member is Member & Question => kindOf(member) === 'ask');
  }

  private expectation(fields: Fields): Case['expect'] {
    const expect = fields.map('expect');
    if (expect) refuseUnknown(expect, ['status', 'output', 'error', 'nodes', 'outputs', 'prompts']);
    const nodes = this.section(expect, 'nodes', (map, name) =>
      map.require(name, 'a status') ? map.oneOf(name, [...ENDINGS, 'skipped', 'pending']) : undefined,
    );
    const [output, error] = [expect?.data.output, expect?.text('error')];
    const [outputs, prompts] = [this.section(expect, 'outputs', readTexts), this.section(expect, 'prompts', readTexts)];
    const isSilent = output === undefined && error === undefined && [...nodes, ...outputs, ...prompts].length === 0;
    const status = expect?.oneOf('status', ENDINGS) ?? (isSilent ? 'succeeded' : undefined);
    return { status, output, error, nodes: new Map(nodes), outputs: new Map(outputs), prompts: new Map(prompts) };
  }

  /** `overrides` are inputs that win over the case's own. */
  read(fields: Fields, index: number, overrides: JsonObject = {}): Case {
    refuseUnknown(fields, [
      'name',
      'inputs',
      'arguments',
      'answers',
      'shell',
      'approvals',
      'signals',
      'real',
      'expect',
      ...this.moreKeys,
    ]);
    const { inputs, problems } = bindInputs(this.program.root.inputs, { ...fields.object('inputs'), ...overrides });
    for (const problem of problems) fields.error(fields.has('inputs') ? 'inputs' : [], 'invalid-input', problem);
    const real = fields.texts('real') ?? [];
    for (const [at, name] of real.entries())
      this.checkName(fields, Array.isArray(fields.data.real) ? ['real', at] : 'real', name, 'real');
    return {
      name: fields.text('name') ?? `case ${index + 1}`,
      site: fields.site,
      inputs,
      arguments: fields.text('arguments') ?? '',
      answers: Object.fromEntries(this.section(fields, 'answers', (map, name) => map.data[name])),
      shell: new Map(this.section(fields, 'shell', readShell)),
      approvals: new Map(
        this.section(fields, 'approvals', (map, name) => readApprovals(map, name, this.questionNamed(name))),
      ),
      signals: new Map(this.section(fields, 'signals', readSignals)),
      real: new Set(real),
      expect: this.expectation(fields),
    };
  }
}
