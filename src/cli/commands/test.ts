import type { CaseResult, Coverage, Mismatch, TestReport } from '../../app/api.ts';
import { Refusal } from '../../errors/refusal.ts';
import { writeJson } from '../../expression/json.ts';
import { listed } from '../../insight/words.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { JUNIT_FLAG, type JUnitSuite, writeJUnit } from '../junit.ts';
import { print, printError, printJson } from '../output.ts';
import { patchLines } from '../show/patch.ts';
import { count, indented, mark, oneLine, paint, shortPath } from '../show/text.ts';

const NAMES_SHOWN = 20;

function mismatchLines(file: string, { what, expected, actual, why, patch, line }: Mismatch): string[] {
  const isStatus = what === 'status' || what.startsWith('nodes.');
  const shown = (value: Mismatch['actual']): string => oneLine(isStatus ? String(value) : writeJson(value), 400);
  const verb = /^(error$|outputs\.|prompts\.)/.test(what) ? 'expected it to contain' : 'expected';
  const difference = patch
    ? '- expected, + got'
    : `${verb} ${paint('green', shown(expected))}, got ${paint('red', shown(actual))}`;
  return [
    `      ${oneLine(what)}: ${difference}  ${paint('dim', `${shortPath(file)}:${line}`)}`,
    ...(patch ? patchLines(patch, '        ') : []),
    ...(why ? indented(why, '        ') : []),
  ];
}

function caseLines(file: string, { name, ok, mismatches, notes }: CaseResult): string[] {
  return [
    `  ${mark(ok ? 'succeeded' : 'failed')} ${oneLine(name)}`,
    ...mismatches.flatMap((mismatch) => mismatchLines(file, mismatch)),
    ...notes.map((note) => `      ${paint('dim', oneLine(note))}`),
  ];
}

function coverageLines({ workflow, nodes, branches, unreachedNodes, unreachedBranches }: Coverage): string[] {
  const ofBranches = branches > 0 ? ` and ${branches - unreachedBranches.length} of ${count(branches)} branches` : '';
  const ways = unreachedBranches.map(({ node, branch }) => `${node} (${branch})`);
  return [
    `${oneLine(workflow)}: reached ${nodes - unreachedNodes.length} of ${count(nodes, 'node')}${ofBranches}`,
    ...(unreachedNodes.length > 0 ? [`  nodes not reached: ${oneLine(listed(unreachedNodes, NAMES_SHOWN))}`] : []),
    ...(ways.length > 0 ? [`  branches not reached: ${oneLine(listed(ways, NAMES_SHOWN))}`] : []),
  ];
}

function reportLines({ ok, passed, failed, files, coverage }: TestReport): string[] {
  return [
    ...files.flatMap(({ file, cases }) => [
      paint('bold', shortPath(file)),
      ...cases.flatMap((each) => caseLines(file, each)),
      '',
    ]),
    ...coverage.flatMap(coverageLines),
    '',
    `${mark(ok ? 'succeeded' : 'failed')} ${count(passed)} passed${ok ? '' : `, ${count(failed)} failed`}`,
  ];
}

function suitesOf({ files }: TestReport): JUnitSuite[] {
  return files.map(({ file, workflow, cases }) => ({
    name: workflow,
    file,
    cases: cases.map(({ name, ok, mismatches }) => {
      const text = mismatches.flatMap((mismatch) => mismatchLines(file, mismatch)).join('\n');
      return { name, problem: ok ? undefined : { kind: 'failure', text: text.trim() } };
    }),
  }));
}

export const command: AnyCommand = defineCommand({
  operands: ['[FILE...]'],
  flags: {
    'from-run': {
      value: 'RUN',
      help: "Add a case made from this run to FILE, or to its workflow's test file, and run that",
    },
    junit: JUNIT_FLAG,
  },
  async run([files], { 'from-run': run, junit }, call): Promise<number> {
    if (run !== undefined && files.length > 1)
      throw new Refusal('usage', '--from-run writes to one file. Name one, or none.');
    const { workflows, runs } = await call.open();
    const written = run === undefined ? undefined : await runs.writeCase(run, files[0]);
    if (written && !call.json) print([`Wrote the case "${written.name}" to ${shortPath(written.file)}`, '']);
    const report = await workflows.test(written ? [written.file] : files);
    if (report.diagnostics.length > 0)
      printError((await import('../show/diagnostics.ts')).diagnosticLines(report.diagnostics));
    if (junit !== undefined) writeJUnit(junit, suitesOf(report));
    return (call.json ? printJson({ ...report, written }) : print(reportLines(report))) + (report.ok ? 0 : 1);
  },
});
