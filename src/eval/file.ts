// Reads an evaluation file. Its cases are those of a test file, with three more things to say.
import { dirname, resolve } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import type { JsonObject } from '../expression/types.ts';
import { type Case, CaseReader, refuseUnknown } from '../insight/test/cases.ts';
import { parseDocument } from '../workflow/document.ts';
import { Fields, ON_KEY } from '../workflow/fields.ts';
import type { Program } from '../workflow/model.ts';
import { locate } from '../workflow/positions.ts';
import type { Diagnostic, Finding, Source } from '../workflow/source.ts';
import { findSource, readSource } from '../workspace/catalog.ts';
import { statOf } from '../workspace/files.ts';
import { WORKFLOW_EXTENSION } from '../workspace/layers.ts';
import type { Place } from '../workspace/types.ts';
import type { AgentFlags } from './ledger.ts';

export const EVAL_FILE: RegExp = /\.eval\.(ya?ml|json)$/i;
const CHECK_TIMEOUT_MS = 600_000;
/** A name becomes a label of each trial. */
const NAME = /^[^\p{Cc}\p{Cs}]{1,1000}$/u;

export interface Variant extends AgentFlags {
  name: string;
  fields: Fields;
  workflow?: string;
  ref?: string;
  inputs: JsonObject;
}

export interface EvalCase extends Case {
  checkout?: string;
  check?: string;
  checkTimeoutMs: number;
  judge?: string;
}

/** A target is a file, or a workflow, which stands for the file beside it. */
export async function findEvalFile(place: Place, target: string, publishedOnly?: boolean): Promise<Source> {
  const path = resolve(place.cwd, target);
  if (!publishedOnly) {
    const source = statOf(path)?.isFile() ? readSource(path) : undefined;
    const data = source && parseDocument(source).data;
    if (source && (EVAL_FILE.test(path) || !(data?.nodes || data?.steps))) return source;
    if (EVAL_FILE.test(path)) throw new Refusal('not-found', `There is no evaluation file at ${path}.`);
  }
  const stem = (await findSource(place, target, { publishedOnly })).file.replace(WORKFLOW_EXTENSION, '');
  const beside = ['yaml', 'yml', 'json'].map((end) => `${stem}.eval.${end}`).find(statOf);
  if (beside) return readSource(beside);
  const advice = `Write one in ${dirname(stem)}, or use: tramline eval --from-run RUN`;
  throw new Refusal('not-found', `"${target}" has no *.eval.yaml beside it. ${advice}`);
}

/** A blank command or criterion would pass for ever. */
const optionalText = (fields: Fields, key: string, what: string): string | undefined =>
  Object.hasOwn(fields.data, key) ? fields.requiredText(key, what) : undefined;

const agentFlags = (fields?: Fields): AgentFlags => ({
  provider: fields && optionalText(fields, 'provider', "a provider's name"),
  model: fields && optionalText(fields, 'model', 'a model or a tier'),
});

function readVariant(map: Fields, name: string): Variant {
  if (!NAME.test(name)) map.error(name, 'invalid-value', "A variant's name is one line of text.", ON_KEY);
  const fields = map.map(name) ?? new Fields({}, map.at(name), map.findings);
  refuseUnknown(fields, ['model', 'provider', 'ref', 'workflow', 'inputs']);
  return {
    name,
    fields,
    ...agentFlags(fields),
    workflow: optionalText(fields, 'workflow', "a workflow's name or path"),
    ref: optionalText(fields, 'ref', 'a commit'),
    inputs: fields.object('inputs') ?? {},
  };
}

export class EvalFile {
  readonly source: Source;
  readonly top: Fields;
  readonly workflow: string;
  readonly repeat: number;
  readonly variants: Variant[];
  readonly judge: AgentFlags;
  readonly caseFields: Fields[];
  /** Those of the workflows. */
  readonly others: Diagnostic[] = [];

  constructor(source: Source) {
    this.source = source;
    const { data, diagnostics } = parseDocument(source);
    const shape = 'An evaluation file is a map with "workflow" and "cases".';
    this.others.push(
      ...diagnostics.map((d) => (d.code === 'not-a-workflow' ? { ...d, code: 'invalid-value', message: shape } : d)),
    );
    const top = new Fields(data ?? {}, { file: source.file, path: [] }, []);
    this.top = top;
    if (!data) this.refuseErrors();
    refuseUnknown(top, ['workflow', 'repeat', 'variants', 'cases', 'judge', 'description', '$schema']);
    this.workflow = top.requiredText('workflow', 'the name or the path of the workflow to evaluate');
    this.repeat = top.integer('repeat') ?? 1;
    const judge = top.map('judge');
    if (judge) refuseUnknown(judge, ['provider', 'model']);
    this.judge = agentFlags(judge);
    this.variants = this.readVariants();
    this.caseFields = (top.require('cases', 'a list of cases') && top.maps('cases')) || [];
    if (Array.isArray(top.data.cases) && top.data.cases.length === 0)
      top.error('cases', 'missing-key', '"cases" is empty: give at least one.');
  }

  /** In the file's order. JavaScript puts the keys that are whole numbers first, which would change the baseline. */
  private readVariants(): Variant[] {
    const { top, source } = this;
    const given = Object.values(top.record('variants', readVariant) ?? {});
    if (given.length === 0) return [{ name: 'default', fields: top, inputs: {} }];
    const placeOf = ({ fields }: Variant): Diagnostic =>
      locate(source, { severity: 'error', code: '', message: '', ...fields.site, ...ON_KEY });
    return given.sort((a, b) => placeOf(a).line - placeOf(b).line || placeOf(a).column - placeOf(b).column);
  }

  private readCases(program: Program, inputs: JsonObject, findings: Finding[]): EvalCase[] {
    const reader = new CaseReader(program, ['checkout', 'check', 'check_timeout', 'judge']);
    const names = new Set<string>();
    return this.caseFields.map(({ data, site }, index) => {
      const fields = new Fields(data, site, findings);
      const given = reader.read(fields, index, inputs);
      const where = fields.has('name') ? 'name' : [];
      if (names.has(given.name)) fields.error(where, 'duplicate-id', `Another case is named "${given.name}".`);
      if (!NAME.test(given.name)) fields.error(where, 'invalid-value', "A case's name is one line of text.");
      names.add(given.name);
      return {
        ...given,
        checkout: optionalText(fields, 'checkout', 'a commit'),
        check: optionalText(fields, 'check', 'a command'),
        checkTimeoutMs: fields.duration('check_timeout') ?? CHECK_TIMEOUT_MS,
        judge: optionalText(fields, 'judge', 'what must be true of the work'),
      };
    });
  }

  /** The cases as each variant has them. A node that a case names need be in only one variant's workflow. */
  casesOf(variants: { program: Program; inputs: JsonObject }[]): EvalCase[][] {
    const found = variants.map((): Finding[] => []);
    const cases = variants.map(({ program, inputs }, index) => this.readCases(program, inputs, found[index] ?? []));
    const isEverywhere = ({ code, path }: Finding): boolean =>
      found.every((own) => own.some((other) => other.code === code && `${other.path}` === `${path}`));
    const isOfOne = ({ code }: Finding): boolean => code === 'unknown-node' || code === 'unused-stub';
    this.top.findings.push(...found.flat().filter((finding) => !isOfOne(finding) || isEverywhere(finding)));
    return cases;
  }

  /** Gives the warnings, if there is nothing worse. */
  refuseErrors(): Diagnostic[] {
    const own = this.top.findings.map((finding) => locate(this.source, finding)).sort((a, b) => a.line - b.line);
    const keyed = [...own, ...this.others].map((d) => [`${d.file}:${d.line}:${d.column}:${d.message}`, d] as const);
    const diagnostics = [...new Map(keyed).values()];
    if (diagnostics.every(({ severity }) => severity !== 'error')) return diagnostics;
    throw new Refusal('invalid', `${this.source.file} or its workflow has errors, so no trial was run.`, diagnostics);
  }
}
