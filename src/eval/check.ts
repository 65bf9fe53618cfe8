// Runs a case's `check` in a trial's worktree.
import { join } from 'node:path';
import { type Core, placeOf } from '../app/core.ts';
import { type Job, RunContext } from '../runtime/context.ts';
import { bash, describeExit, execute } from '../runtime/performers/execute.ts';
import { isFixed } from '../sandbox/environment.ts';
import type { StoredRun } from '../store/store.ts';
import { type SandboxFloor, usesOf } from '../workflow/confinement.ts';
import type { Program, Sandbox } from '../workflow/model.ts';
import { readConfig } from '../workspace/config.ts';

/** A check runs what the nodes wrote, so it is confined if any of them was. It may then do what they might. */
function sandboxOf(program: Program, floor: SandboxFloor): Sandbox | undefined {
  if (program.root.sandbox) return program.root.sandbox;
  const all = [...usesOf(program, floor)].flatMap(({ confinement }) => confinement.sandbox ?? []);
  const any = (key: keyof Sandbox): string[] => [...new Set(all.flatMap((sandbox) => sandbox[key]))];
  return all.length > 0 ? { network: any('network'), write: any('write'), read: any('read') } : undefined;
}

/** Gives the reason unless it exits with 0. */
export async function runCheck(
  core: Core,
  run: StoredRun,
  program: Program,
  { check, checkTimeoutMs }: { check: string; checkTimeoutMs: number },
  signal: AbortSignal,
): Promise<string | undefined> {
  const place = placeOf(core, run);
  const config = await readConfig(place);
  const context = new RunContext({ ...run, folder: core.store.folder(run.id) }, place, program, config);
  context.groupsFile = join(context.values.folder, 'check-groups');
  const { cwd, worktree, floor } = run.setup;
  const allowed = sandboxOf(program, floor);
  const finished = new AbortController();
  const job: Job = {
    run: context,
    key: { scope: '', node: 'check', visit: 1, attempt: 1 },
    keepsNothing: true,
    report: () => {},
    onCancel: (end) => signal.addEventListener('abort', end, { signal: finished.signal }),
  };
  if (allowed) {
    const { openSandbox } = await import('../sandbox/open.ts');
    const site = { place, root: worktree?.path ?? cwd, base: cwd, outputDir: config.outputDir, protect: [] };
    const quiet = { onRefused: () => {}, onNotice: () => {} };
    const write = [context.artifactsDir, context.stateDir];
    job.openSandbox = (needs) => openSandbox({ ...site, ...quiet, allowed, needs: { ...needs, write }, run: context });
  }
  const env = allowed ? context.environmentOf(isFixed) : context.environment();
  try {
    const executed = await execute(job, bash(context, check), { cwd, env, timeoutMs: checkTimeoutMs });
    signal.throwIfAborted();
    return executed.exitCode === 0 ? undefined : `check: ${describeExit(executed)}`;
  } finally {
    finished.abort();
  }
}
