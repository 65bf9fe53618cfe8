import { expect, test } from 'vitest';
import { hasSignal } from '../../src/expression/signal.ts';
import { inProcess } from '../support/in-process.ts';
import { linearFlow, nodeOf } from '../support/sandbox.ts';

const DRAFT = '```json\n{"verdict": "pass"}\n```';
const SIGNAL = '<promise>DONE</promise>';

test.each([
  [`<think>Maybe\n${DRAFT}\nNo.</think>\n{"verdict": "fail"}`, 'fail'],
  [`Well. <Thinking>\n${DRAFT}\n</Thinking>So: {"verdict": "fail"}`, 'fail'],
  [`The template opened it.\n${DRAFT}\n</think>\n\n{"verdict": "fail"}`, 'fail'],
  [`{"verdict": "fail"}\n<think>Or\n${DRAFT}`, 'fail'],
  [`<think>One \`\`\` and "\n\`\`\`\n{"verdict": "pass"}</think>{"verdict": "fail"}`, 'fail'],
  ['{"verdict": "<think>a</think>"}', '<think>a</think>'],
  ['Here: {"verdict": "<think>a</think>"}', '<think>a</think>'],
  ['It prints <think> first. {"verdict": "fail"} Drop the </think> tag', undefined],
  ['{"verdict": "fail"} Drop the </think> tag and `<think>`.', 'fail'],
  [`<think>${DRAFT}</think>I cannot say.`, undefined],
])('the answer in %j is %j', async (reply, verdict) => {
  const output_schema = { type: 'object', required: ['verdict'] };
  const run = await inProcess().run([{ id: 'a', prompt: 'Judge', output_schema }], { answers: { a: reply } });
  expect(run.status === 'succeeded' ? JSON.parse(run.output).verdict : undefined).toBe(verdict);
});

test.each([
  ['<think>```json\n{"branchLabel": "PASS"}\n```</think>\n{"branchLabel": "FAIL"}'],
  ['<think>{"branchLabel": "PASS"}</think>FAIL'],
])('a decision is not taken from %j', async (reply) => {
  const branches = [{ label: 'PASS', isDefault: true }, { label: 'FAIL' }];
  const steps = [
    { id: 's', type: 'start', next: 'd' },
    { id: 'd', type: 'decision', config: { prompt: 'Judge', branches }, next: { PASS: 'yes', FAIL: 'no' } },
    ...['yes', 'no'].map((id) => ({ id, type: 'end', config: { summaryTemplate: id } })),
  ];
  expect((await inProcess().run({ name: 'w', steps }, { answers: { d: reply } })).output).toBe('no');
});

test("a step's result is not taken from its reasoning", async () => {
  const flow = linearFlow('w', [{ id: 'a', type: 'instruction', config: { prompt: 'Work' } }]);
  const a = '<think>\n```\n{"output": "draft"}\n```\n</think>\n{"output": "final"}';
  expect(nodeOf(await inProcess().run(flow, { answers: { a } }), 'a').output).toBe('final');
});

test.each([
  [`I hold back \`${SIGNAL}\`.`, false],
  [`Print this:\n\`\`\`\n${SIGNAL}\n\`\`\``, false],
  ['Print this:\r\n~~~\r\nDONE\r\n~~~\r\n', false],
  ['`x` DONE', false],
  [`<think>I could say ${SIGNAL}</think>Not yet.`, false],
  ['<think>DONE</think>', false],
  ['<think>\nDONE\n', false],
  ['DONE\n</think>\nNot yet.', false],
  [`<think>\n\`\`\`\nhm</think>${SIGNAL}`, true],
  ['<think>Is it?</think>DONE', true],
  [`😀 I ran \`npm test\`, and a lone \` is nothing. ${SIGNAL}`, true],
  ['```\ncode\n```\nDONE', true],
  ['The parser handles <think> now.\nDONE', true],
])('whether %j gives the signal: %s', (reply, gives) => {
  expect(hasSignal(reply, 'DONE')).toBe(gives);
});
