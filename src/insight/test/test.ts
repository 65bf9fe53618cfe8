import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Refusal } from '../../errors/refusal.ts';
import { RunContext } from '../../runtime/context.ts';
import { mask, secretsIn } from '../../runtime/secrets.ts';
import type { Setup } from '../../store/store.ts';
import { locate } from '../../workflow/positions.ts';
import type { Diagnostic } from '../../workflow/source.ts';
import { readConfig } from '../../workspace/config.ts';
import type { Config, Place } from '../../workspace/types.ts';
import type { CaseResult, TestReport } from '../types.ts';
import { CoverageCounter } from './coverage.ts';
import { judge } from './judge.ts';
import { simulate } from './simulate.ts';
import { findTestFiles, loadSuite, type Suite } from './suite.ts';

/** Stands where a run's id would, so that an expectation can name it. */
export const TEST_RUN_ID = 'test-run';

async function runSuite(
  place: Place,
  config: Config,
  { source, program, cases }: Suite,
  coverage: CoverageCounter,
): Promise<CaseResult[]> {
  const setup: Setup = {
    file: program.root.file,
    cwd: place.project,
    drive: 'engine',
    flags: {},
    floor: config.floor,
    revision: 0,
    baseBranch: config.archon?.baseBranch ?? 'main',
  };
  const results: CaseResult[] = [];
  const scratch = mkdtempSync(join(tmpdir(), 'tramline-test-'));
  try {
    for (const [index, given] of cases.entries()) {
      const folder = join(scratch, String(index));
      const run = new RunContext({ id: TEST_RUN_ID, folder, setup }, place, program, config);
      run.stateDir = join(folder, 'state');
      run.memory = 'none';
      const trace = await simulate(given, run);
      coverage.count(trace);
      results.push(
        judge(given, trace, (path) => {
          const { line, column } = locate(source, {
            severity: 'error',
            code: '',
            message: '',
            file: source.file,
            path,
          });
          return { line, column };
        }),
      );
    }
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
  return results;
}

export async function runTests(place: Place, targets: string[]): Promise<TestReport> {
  const secrets = secretsIn(place.env);
  const suites: Suite[] = [];
  const diagnostics: Diagnostic[] = [];
  const paths = await findTestFiles(place, targets);
  for (const path of paths) {
    const loaded = await loadSuite(place, path);
    diagnostics.push(...loaded.diagnostics);
    if (loaded.suite) suites.push(loaded.suite);
  }
  if (suites.length < paths.length)
    throw new Refusal(
      'invalid',
      'A test file or its workflow has errors, so no case was run.',
      mask(diagnostics, secrets),
    );

  const config = await readConfig(place);
  const coverage = new CoverageCounter();
  const files: TestReport['files'] = [];
  for (const suite of suites) {
    coverage.include(suite.program);
    files.push({
      file: suite.source.file,
      workflow: suite.program.root.name,
      cases: await runSuite(place, config, suite, coverage),
    });
  }
  const results = files.flatMap(({ cases }) => cases);
  const failed = results.filter(({ ok }) => !ok).length;
  return mask(
    { ok: failed === 0, passed: results.length - failed, failed, files, coverage: coverage.report(), diagnostics },
    secrets,
  );
}
