// How values reach a process: as variables, never as source, and never cut.
import { isUtf8 } from 'node:buffer';
import { existsSync, readFileSync } from 'node:fs';
import { type Bound, render, soleValue } from '../../engine/binding.ts';
import type { ProcessRequest, TurnRequest } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { preview } from '../../engine/query.ts';
import type { Value } from '../../engine/value.ts';
import { quoteFor } from '../../expression/quote.ts';
import { chunksOf } from '../../store/values.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Job, RunContext } from '../context.ts';
import { ARGUMENT_LIMIT } from './execute.ts';
import { names } from './mentions.ts';
import { projectVariables } from './project-variables.ts';

/** All variables together must fit in 1 MiB on macOS. */
const EXPORT_BUDGET = 600_000;
/** Linux takes no `NAME=value` over 128 KiB, with the NUL that ends it. */
const VARIABLE_LIMIT = 128 * 1024;
/** For the outputs of ancestors that the source does not name. */
const NEARBY_BUDGET = 32 * 1024;

const prefixed = (name: string): string[] => [`TRAMLINE_${name}`, `KEELSON_${name}`];
const sizeOf = (value: Value): number => ('text' in value ? Buffer.byteLength(value.text) : value.bytes);
const ARGUMENTS = [...prefixed('ARGUMENTS'), 'ARGUMENTS'];

const spelt = new WeakMap<RunContext, Map<string, string[]>>();

/** Many nodes are given one output, and V8 sets a key far sooner if it has seen that very string. */
function outputVariables(run: RunContext, name: string): string[] {
  const known = spelt.get(run) ?? new Map<string, string[]>();
  if (known.size === 0) spelt.set(run, known);
  const variables = known.get(name) ?? prefixed(`NODE_${name}_OUTPUT`);
  known.set(name, variables);
  return variables;
}

class Delivery {
  readonly env: Environment;
  /** Bash source, on one line, that sets the variables which Node cannot pass: those too large to export, and those not UTF-8. */
  prelude = '';
  /** Variables that only bash will see, each with the failure if another program turns out to want it. */
  readonly unexported: { variable: string; failure: Failure; isOwn: boolean }[] = [];
  /** The names in the node's `env`, which nothing else may set. */
  private readonly own = new Set<string>();
  private budget = EXPORT_BUDGET;
  private readonly run: RunContext;
  private readonly source: string;
  private readonly isBash: boolean;

  constructor(job: Job, request: ProcessRequest | TurnRequest, source: string) {
    // With no prototype, V8 keeps it as a table, and does not make a hidden class for each node's set of names.
    this.env = Object.assign(Object.create(null), job.run.environment(), projectVariables(job, request));
    this.run = job.run;
    this.source = source;
    this.isBash = request.type === 'process' && request.runtime === 'bash';
  }

  isNamed(variables: string[]): boolean {
    return variables.some((variable) => names(this.source, variable) || names(this.source, `${variable}_FILE`));
  }

  private fits(variables: string[], value: Value): boolean {
    const name = variables[0] ?? '';
    const size = sizeOf(value);
    const limit = this.own.has(name) ? VARIABLE_LIMIT - Buffer.byteLength(name) - 2 : ARGUMENT_LIMIT;
    return size <= limit && size * variables.length <= this.budget;
  }

  exportable(variables: string[], value: Value): string | undefined {
    if (!this.fits(variables, value)) return undefined;
    const bytes = 'file' in value ? readFileSync(this.run.values.path(value)) : undefined;
    const text = 'text' in value ? value.text : bytes && isUtf8(bytes) ? bytes.toString() : undefined;
    return text?.includes('\0') ? undefined : text;
  }

  /** An entry of the node's `env`. Any program that the node starts may read it, whether or not the source names it. */
  giveOwn(name: string, bound: Bound): void {
    this.own.add(name);
    this.set([name], this.read(bound));
  }

  /** `variables` are one value's names. `marker` is what the loader rewrote into a read, which in a script falls back on the file. */
  give(variables: string[], value: Value, marker?: string): void {
    this.set(
      variables.filter((variable) => !this.own.has(variable)),
      value,
      marker,
    );
  }

  private set(variables: string[], value: Value, marker?: string): void {
    const text = this.exportable(variables, value);
    const namesFile = variables.some((variable) => names(this.source, `${variable}_FILE`));
    const file = text === undefined || namesFile ? this.run.values.path(value) : '';
    for (const variable of variables) {
      this.env[variable] = text;
      if (file) this.env[`${variable}_FILE`] = file;
    }
    if (text !== undefined) {
      this.budget -= sizeOf(value) * variables.length;
      return;
    }
    for (const variable of variables.filter((one) => this.own.has(one) || names(this.source, one))) {
      const [hasNul, fits] = [holdsNul(file), this.fits([variable], value)];
      const size = `is too large for the environment (${sizeOf(value)} bytes)`;
      const why = hasNul ? 'holds a NUL byte' : fits ? 'is not UTF-8 text' : size;
      const instead = marker
        ? 'Read it in a script node, or from its file'
        : `Read the file that ${variable}_FILE names`;
      const failure = new Failure(`${marker || variable} ${why}. ${instead}: ${file}`, 'fatal');
      if (this.isBash && !hasNul && /^[A-Za-z_]\w*$/.test(variable)) {
        this.prelude += `LC_ALL=C IFS= read -rd '' ${variable} <${quoteFor('bare', file)}||:;`;
        if (fits) {
          this.prelude += `export ${variable};`;
          this.budget -= sizeOf(value);
        } else if (!namesFile && marker === undefined)
          this.unexported.push({ variable, failure, isOwn: this.own.has(variable) });
      } else if (!namesFile && (this.isBash || marker === undefined)) throw failure;
    }
  }

  read(bound: Bound): Value {
    const { values } = this.run;
    const sole = soleValue(bound);
    if (sole && !sole.json) return sole;
    const text = render(bound, values);
    if (!text.includes('\uFFFD')) return { text };
    // That character stands for bytes that were not UTF-8, so the parts are joined again as bytes.
    const pieces: Buffer[] = [];
    let between: Bound = [];
    for (const part of bound) {
      const value = soleValue([part]);
      if (value && 'file' in value && !value.json) {
        pieces.push(Buffer.from(render(between, values)), readFileSync(values.path(value)));
        between = [];
      } else between = [...between, part];
    }
    return values.store(Buffer.concat([...pieces, Buffer.from(render(between, values))]));
  }
}

function holdsNul(file: string): boolean {
  for (const chunk of chunksOf(file)) if (chunk.includes(0)) return true;
  return false;
}

/** The environment for an agent. Its prompt stands for the source: it may name `V_FILE` in place of `V`. */
export function deliverToAgent(job: Job, request: TurnRequest, prompt: string): Environment {
  const delivery = new Delivery(job, request, prompt);
  for (const [name, value] of request.env ?? []) delivery.giveOwn(name, value);
  return delivery.env;
}

/** The environment for a process whose source is `source`, and the bash that must run before it. */
export function deliver(
  job: Job,
  request: ProcessRequest,
  source: string,
): Pick<Delivery, 'env' | 'prelude' | 'unexported'> {
  const { run } = job;
  const delivery = new Delivery(job, request, source);
  for (const [name, value] of request.env ?? []) delivery.giveOwn(name, value);
  for (const [name, text] of request.endings ?? []) delivery.env[name] ??= text;
  for (const { name, value, integer } of request.variables) {
    const given = delivery.read(value);
    const written = value.flatMap((part) => (typeof part === 'string' ? [] : part.reference.written)).join(' ');
    if (integer && !/^\s*[+-]?\d+\s*$/.test(run.values.read(given))) {
      const found = JSON.stringify(preview(run.values.read(given), 80));
      throw new Failure(
        `${written} stands where bash does arithmetic, so it must be an integer, but it is ${found}.`,
        'fatal',
      );
    }
    delivery.give([name], given, name.startsWith('TRAMLINE_REF_') ? written : undefined);
  }
  const given = new Set<string>();
  const unnamed: { variables: string[]; value: Value }[] = [];
  request.outputs.concat(request.nearby).forEach(({ name, value }, index) => {
    if (given.has(name)) return;
    given.add(name);
    const variables = outputVariables(run, name);
    const isNamed = index < request.outputs.length || (request.script !== undefined && delivery.isNamed(variables));
    if (isNamed) delivery.give(variables, value);
    else unnamed.push({ variables, value });
  });
  delivery.give(ARGUMENTS, request.arguments);
  for (const [name, value] of request.inputs)
    delivery.give(prefixed(`INPUTS_${name.replaceAll(/[^A-Za-z0-9]/g, '_')}`), delivery.read(value));

  let room = NEARBY_BUDGET;
  for (const { variables, value } of unnamed) {
    if (room <= 0) break;
    // A stored value that has gone missing must not fail a node that never asked for it.
    const stored = 'file' in value ? `${run.values.folder}/${value.file}` : undefined;
    const size = sizeOf(value);
    const fits = size <= room && (!stored || existsSync(stored));
    const text = fits ? delivery.exportable(variables, value) : undefined;
    room -= 64 + (text === undefined ? 0 : size);
    for (const variable of variables) {
      if (text === undefined) delivery.env[`${variable}_FILE`] = stored ?? run.values.path(value);
      else delivery.env[variable] = text;
    }
  }
  return delivery;
}
