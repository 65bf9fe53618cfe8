// Writes a run down as a case.

import { basename, dirname, join, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { DUMP_SCHEMA, dump, floatCoreTag, intCoreTag, type ScalarTagDefinition } from 'js-yaml';
import { Refusal } from '../../errors/refusal.ts';
import { isObject } from '../../expression/evaluate.ts';
import { isExact, readJson, writeJson } from '../../expression/json.ts';
import type { JsonObject } from '../../expression/types.ts';
import type { RunRecord } from '../../record/record.ts';
import { parseDocument } from '../../workflow/document.ts';
import { loadWorkflow } from '../../workflow/load.ts';
import type { Source } from '../../workflow/source.ts';
import { unitsOf } from '../../workflow/units.ts';
import { findSource, readSource, rereadSource } from '../../workspace/catalog.ts';
import { projectWorkflows } from '../../workspace/drafts.ts';
import { isInside, statOf, writeWhole, writing } from '../../workspace/files.ts';
import { WORKFLOW_EXTENSION } from '../../workspace/layers.ts';
import { loadContext } from '../../workspace/load-context.ts';
import type { Place } from '../../workspace/types.ts';
import type { RunSource } from '../reader.ts';
import type { WrittenCase } from '../types.ts';
import { recordedStubs } from './recorded.ts';
import { TEST_FILE, workflowUnderTest } from './suite.ts';
import { TEST_RUN_ID } from './test.ts';

/** Also writes a number that kept its text, if YAML reads that text with this tag. */
function withExact(tag: ScalarTagDefinition<number>, spelling: RegExp): ScalarTagDefinition {
  return {
    ...tag,
    identify: (value) => (isExact(value) ? spelling.test(value.text) : tag.identify(value)),
    represent: (value) => (isExact(value) ? value.text : tag.represent(value)),
  };
}

const schema = DUMP_SCHEMA.withTags(withExact(intCoreTag, /^-?\d+$/), withExact(floatCoreTag, /[.e]/i));
const yamlOf = (data: unknown): string => dump(data, { lineWidth: -1, schema });

/** What was cut short by a cancel, or skipped by `--answers`, depends on more than the case can hold. */
function expectationOf(record: RunRecord, ids: Set<string>): JsonObject {
  const { status, output, nodes } = record;
  const isTrial = nodes.some(({ cause }) => cause?.kind === 'scripted');
  const latest = [...new Map(nodes.map((node) => [node.id, node])).values()];
  const steady = latest.filter(
    (node) =>
      ids.has(node.id) &&
      (node.status === 'succeeded' ||
        node.status === 'failed' ||
        (node.status === 'skipped' && !isTrial) ||
        node.cause?.kind === 'when' ||
        record.waiting.some((gate) => gate.node === node.id)),
  );
  const hasOutput = status === 'succeeded' && output !== null && !isTrial;
  return {
    status,
    ...(hasOutput && { output }),
    nodes: Object.fromEntries(steady.map((node) => [node.id, node.status])),
  };
}

/** The file with one more case, its comments and layout kept. Nothing if its list of cases is not a block at its end. */
function appended(source: Source, added: JsonObject): string | undefined {
  const { data } = parseDocument(source);
  if (!Array.isArray(data?.cases)) return undefined;
  if (data.cases.some((other) => isObject(other) && other.name === added.name))
    throw new Refusal('conflict', `${source.file} has the case "${added.name}" already. Delete or rename it first.`);
  const margin = /^cases:.*\r?\n(?:\s*(?:#.*)?\r?\n)*( *)-/m.exec(source.text)?.[1] ?? '';
  const block = `\n${yamlOf([added]).replaceAll(/^(?=.)/gm, margin)}`;
  const tail = (source.text.endsWith('\n') ? '' : '\n') + block;
  const text = source.text + (source.text.includes('\r\n') ? tail.replaceAll('\n', '\r\n') : tail);
  const reread = parseDocument({ ...source, text }).data;
  return isDeepStrictEqual(reread, { ...data, cases: [...data.cases, added] }) ? text : undefined;
}

async function isTestOf(place: Place, test: Source, workflow: Source): Promise<boolean> {
  const written = parseDocument(test).data?.workflow;
  const tested =
    typeof written === 'string' ? await workflowUnderTest(place, test, written).catch(() => undefined) : undefined;
  return tested?.file === workflow.file;
}

/** A kind of file that holds cases. */
export interface CaseKind {
  /** As in `NAME.test.yaml`. */
  word: string;
  pattern: RegExp;
  /** What the case says besides the run's inputs. `ids` are the nodes that the workflow has now. */
  body(record: RunRecord, stubs: Awaited<ReturnType<typeof recordedStubs>>, ids: Set<string>): JsonObject;
}

const TEST: CaseKind = {
  word: 'test',
  pattern: TEST_FILE,
  body: (record, stubs, ids) => ({ ...stubs, expect: expectationOf(record, ids) }),
};

export async function writeCase(
  place: Place,
  runs: RunSource,
  run: string,
  wanted?: string,
  { word, pattern, body }: CaseKind = TEST,
): Promise<WrittenCase> {
  if (wanted !== undefined && !pattern.test(wanted))
    throw new Refusal('usage', `${wanted} must end in .${word}.yaml, or the catalog would take it for a workflow.`);
  const record = await runs.record(run);
  if (record.status === 'running')
    throw new Refusal('conflict', `The run ${record.id} is running. Wait until it ends or pauses.`);
  const { root } = await runs.definition(record.id);
  const workflow = (await rereadSource(place, root)) ?? (await findSource(place, record.workflow));
  const { program, diagnostics } = await loadWorkflow(workflow, loadContext(place));
  if (!program) throw new Refusal('invalid', `${workflow.file} has errors now, so no case was written.`, diagnostics);

  const name = `run ${record.id.slice(0, 8)} ${record.status}`;
  const members = unitsOf(program.root);
  const recorded = {
    ...(Object.keys(record.inputs).length > 0 && { inputs: record.inputs }),
    ...(record.arguments && { arguments: record.arguments }),
    ...body(record, await recordedStubs(runs.events(record.id), program), new Set(members.map(({ id }) => id))),
  };
  const added: JsonObject = { name, ...readJson<JsonObject>(writeJson(recorded).replaceAll(record.id, TEST_RUN_ID)) };

  const isOwn = isInside(place.project, workflow.file) && !isInside(place.home, workflow.file);
  const stem = join(
    isOwn ? dirname(workflow.file) : projectWorkflows(place),
    basename(workflow.file).replace(WORKFLOW_EXTENSION, ''),
  );
  const choices = wanted
    ? [resolve(place.cwd, wanted)]
    : [`${stem}.${word}.yaml`, `${stem}.${record.id.slice(0, 8)}.${word}.yaml`];
  for (const file of choices) {
    const present = statOf(file) && readSource(file);
    const named: Source = { file, text: JSON.stringify({ workflow: program.root.name }), dialect: 'native' };
    const target = (await isTestOf(place, named, workflow))
      ? program.root.name
      : `./${relative(dirname(file), workflow.file)}`;
    const text = present
      ? (await isTestOf(place, present, workflow)) && appended(present, added)
      : yamlOf({ workflow: target, cases: [added] });
    if (!text) continue;
    writing(file, 'Name another file.', () => writeWhole(file, text));
    return { file, name };
  }
  const why = 'it tests another workflow, or does not end in a block list of cases';
  throw new Refusal('conflict', `No case can be added to ${choices.at(-1)}: ${why}. Name a new file.`);
}
