import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { compare } from '../../src/expression/evaluate.ts';
import { parseJson, rounded, writeJson } from '../../src/expression/json.ts';
import { openTramline } from '../../src/index.ts';
import { hashOf } from '../../src/workflow/hash.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';

const ID = '1234567890123456789';
const LIST = `[${ID},1.10]`;

describe('JSON', () => {
  const number = fc.stringMatching(/^-?(0|[1-9]\d{0,22})(\.\d{1,20})?([eE][+-]?\d{1,3})?$/);
  const awkward = fc.constantFrom('-0', '0.0000001', '1.0', '1e21', '100000000000000000000000');
  const text = fc.constantFrom('1.10', '\\', '"', '\\"', '#exact:1', '#exact-6:2', '__proto__').map(JSON.stringify);
  const { json } = fc.letrec((tie) => ({
    json: fc.oneof(
      { maxDepth: 3 },
      number,
      awkward,
      text,
      fc.array(tie('json')).map((items) => `[${items}]`),
      fc.tuple(text, tie('json')).map(([key, value]) => `{${key}:${value}}`),
    ),
  }));

  test('is written as it was read, and rounds to what JSON.parse gives', () => {
    const property = fc.property(json, (source) => {
      expect(writeJson(parseJson(source))).toBe(source);
      expect(rounded(parseJson(source))).toEqual(JSON.parse(source));
    });
    fc.assert(property, { seed: 14, numRuns: 500 });
  });

  test.each([
    ['1.0', '==', '1', true],
    ['1.10', '==', '1.10', true],
    ['"1.10"', '==', '1.1', false],
    [ID, '==', '1234567890123456788', false],
    [ID, '>', '1234567890123456788', true],
  ])('%s %s %s is %s', (left, operator, right, holds) => {
    expect(compare(parseJson(left), operator, right)).toBe(holds);
  });

  test('a hash tells long ids apart, and takes 0.50 for 0.5 as stored runs do', () => {
    expect(hashOf(parseJson(ID))).not.toBe(hashOf(parseJson('1234567890123456788')));
    expect(hashOf(parseJson('[0.50]'))).toBe(hashOf([0.5]));
  });
});

const CHILD = `
name: child
inputs:
  id: { type: integer, default: ${ID} }
  version: { type: number, default: 1.10, enum: [1.10, 2.0] }
  label: { type: string, default: 1.10 }
  any: { default: { 1.20: ${LIST} } }
nodes: [{ id: say, prompt: $inputs.id $inputs.version $inputs.label $inputs.any }]`;

/** Runs YAML as it is written, beside the workflow "child". */
async function run(yaml, options = {}, box = inProcess()) {
  box.write('.tramline/workflows/child.yaml', CHILD);
  box.write('.tramline/workflows/w.yaml', yaml);
  const { runs } = box.open();
  const handle = await runs.start('w', { answers: { '*': 'ok' }, ...options });
  await handle.settled();
  const record = await runs.record(handle.id);
  const prompts = (await box.events(record, 'turn.prompted')).map(({ prompt }) => prompt);
  return { ...record, prompts };
}

describe('a number keeps its text', () => {
  test.each([
    ['a default', '{}', `${ID} 1.10 1.10 {"1.20":${LIST}}`],
    ['a literal', `{ id: ${ID}1, version: 2.0, label: "", any: ${LIST} }`, `${ID}1 2.0  ${LIST}`],
    ['text for a typed input', `{ id: "+0${ID}1", version: "2.00", label: a, any: b }`, `${ID}1 2.00 a b`],
    [
      'a field',
      '{ id: $a.output.0, version: $a.output.1, label: $a.output.0, any: $a.output.1 }',
      `${ID} 1.10 ${ID} 1.10`,
    ],
  ])('as %s of a child and of an include', async (_, given, prompt) => {
    const { prompts, error } = await run(`
name: w
nodes:
  - { id: a, bash: 'echo "${LIST}"' }
  - { id: b, depends_on: [a], workflow: child, with: ${given} }
  - { id: c, depends_on: [b], include: child, with: ${given.replace('+0', '')} }`);
    expect([error, ...prompts]).toEqual([null, prompt, prompt]);
  });

  test.each([
    ['written in the file', LIST],
    ['inline', '$a.output.few'],
    ['in a stored value', '$large.output.few'],
  ])('through a fan-out over items %s', async (_, items) => {
    const box = inProcess();
    box.save({ name: 'item', nodes: [{ id: 'k', bash: 'echo "{\\"n\\": $ARGUMENTS}"' }] });
    const nodes = `
  - { id: a, bash: 'echo ''{"few": ${LIST}}''' }
  - { id: large, bash: 'printf ''{"few": ${LIST}, "pad": "%020000d"}'' 0' }
  - { id: each, depends_on: [a, large], workflow: item, fan_out: { items: ${items} } }`;
    expect((await run(`name: w\nnodes:${nodes}`, {}, box)).output).toBe(`[{"n":${ID}},{"n":1.10}]`);
  });

  test('in a variable of the environment, while a quantity is still a number', async () => {
    const record = await run(`
name: w
max_cost_usd: 0.50
nodes:
  - { id: a, bash: 'echo "{\\"v\\": $V, \\"n\\": 1.0}"', env: { V: 1.10 }, timeout: 5e3, output_schema: { properties: { n: { type: integer, minimum: 1.0 } } } }
  - { id: b, depends_on: [a], when: $a.output.n == 1, prompt: $a.output.v }`);
    expect([nodeOf(record, 'a').output, ...record.prompts]).toEqual(['{"v":1.10,"n":1.0}', '1.10']);
  });

  test("through a flow's variables, task lists and results", async () => {
    const steps = [
      { id: 'plan', type: 'instruction', config: { prompt: 'Plan' } },
      { id: 'v', type: 'set_variable', config: { variableName: 'v', valueTemplate: '{{steps.plan.output.tasks.0}}' } },
      { id: 'list', type: 'create_task_list', config: { source: '{{steps.plan.output.tasks}}' } },
      {
        id: 'all',
        type: 'execute_task_list',
        config: { workflowId: 'child', inputMapping: { id: '{{currentTask.id}}', any: '{{v}}' } },
      },
    ];
    const plan = `{"output": {"tasks": [{"id": ${ID}7, "v": 2.50}]}}`;
    const { prompts } = await run(JSON.stringify(linearFlow('w', steps)), { answers: { plan, '*': 'ok' } });
    expect(prompts[1]).toBe(`${ID}7 1.10 1.10 {"id":${ID}7,"v":2.50}`);
  });

  test("in a host agent's result and in the record, where a program gets a number or an id's digits", async () => {
    const box = inProcess();
    const flow = linearFlow('w', [{ id: 'a', type: 'instruction', config: { prompt: 'Find' } }]);
    const library = openTramline({ cwd: box.dir, env: box.env });
    onTestFinished(() => library.close());
    const handle = await library.runs.start(box.save(flow), { drive: 'agent' });
    await handle.settled();
    const [{ ticket }] = await box.events(handle, 'step.offered');
    await (await library.runs.submit(handle.id, ticket, `{"output": ${LIST}}`)).settled();
    expect(writeJson(nodeOf(await box.open().runs.record(handle.id), 'a').output)).toBe(LIST);
    expect(nodeOf(await library.runs.record(handle.id), 'a').output).toEqual([ID, 1.1]);
    const outputs = [];
    for await (const event of library.runs.events(handle.id)) outputs.push(event.output);
    expect(outputs).toContainEqual([ID, 1.1]);
  });
});
