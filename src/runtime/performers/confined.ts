// Performs an effect of a run that has a sandbox or a secret: it gives the node its own variables and its sandbox.
import { basename, dirname, join } from 'node:path';
import type { Effect, Outcome } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { callersOf } from '../../engine/scope.ts';
import { beyondFloor } from '../../sandbox/check.ts';
import { isFixed } from '../../sandbox/environment.ts';
import type { Needs, Sandbox } from '../../sandbox/types.ts';
import { confinementAsked, confinementOf } from '../../workflow/confinement.ts';
import type { Sandbox as Allowance } from '../../workflow/model.ts';
import { workflowsOf } from '../../workflow/units.ts';
import { resolveSecret } from '../../workspace/named-secrets.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Job, RunContext } from '../context.ts';
import { Hider } from '../hider.ts';

/** A node that tries one host after another does not fill the journal. */
const MOST_REFUSALS = 20;
/** A stored value's file, as a variable, a command or a prompt names it. A script's loader names it inside a URL. */
const VALUE_FILE = /(values|logs)(?:\/|%(?:25)?2F)([\da-f]{12,64}(?:\.[a-z]+)?)/g;

const hiders = new WeakMap<RunContext, Hider>();

/** A secret in Tramline's environment is hidden for every node, since one outside the sandbox has it too. */
function hiderOf({ whole: run }: RunContext): Hider | undefined {
  const { secrets } = confinementAsked(run.program);
  if (secrets.length === 0) return undefined;
  const hider = hiders.get(run) ?? new Hider(run.values.folder, run.runSecrets);
  hiders.set(run, hider);
  hider.refresh();
  for (const name of secrets) if (Object.hasOwn(run.place.env, name)) hider.add(run.place.env[name] ?? '', false);
  return hider;
}

/** The workflows' files, and the folders beside them in which their commands and scripts are looked for. */
function definitionFiles(run: RunContext): string[] {
  return workflowsOf(run.program).flatMap(({ file }) => {
    const folders = ['commands', 'scripts', 'instructions'].map((name) => join(dirname(file), name));
    return basename(dirname(file)) === 'workflows' ? [file, ...folders] : [file];
  });
}

async function open(
  job: Job,
  allowed: Allowance,
  refused: Set<string>,
  needs: Needs,
  texts: string[],
): Promise<Sandbox> {
  const { run } = job;
  const { cwd, worktree } = run.setup;
  const values = [...texts.join('\n').matchAll(VALUE_FILE)].map(([, kind = '', name = '']) =>
    join(run.values.folder, kind, name),
  );
  const { openSandbox } = await import('../../sandbox/open.ts');
  return openSandbox({
    place: run.place,
    root: worktree?.path ?? cwd,
    base: cwd,
    outputDir: run.config.outputDir,
    protect: definitionFiles(run),
    allowed,
    needs: { ...needs, write: [run.artifactsDir, run.stateDir], read: [...(needs.read ?? []), ...new Set(values)] },
    run: run.whole,
    onRefused(name: string): void {
      const host = job.hider?.hide(name) ?? name;
      if (refused.has(host) || refused.size >= MOST_REFUSALS) return;
      refused.add(host);
      job.report({ type: 'host.refused', host });
    },
    onNotice: (message) => job.report({ type: 'node.notice', message }),
  });
}

function withRefusals(outcome: Outcome, hosts: string[], heldBy: string | undefined): Outcome {
  if (hosts.length === 0) return outcome;
  const where = heldBy ? `"${heldBy}", whose sandbox it has,` : 'the node';
  const entries = hosts.map((host) => JSON.stringify(host.replace(/:(80|443)$/, '')));
  const advice = `\nThe sandbox refused ${hosts.join(', ')}. That may not be why it failed. If it needs that, give ${where} sandbox: {network: [${[...new Set(entries)].join(', ')}]}.`;
  if ('problem' in outcome && outcome.problem) outcome.problem.message += advice;
  if ('printed' in outcome && outcome.printed !== undefined) outcome.printed += advice;
  if ('result' in outcome && outcome.type !== 'read' && outcome.result?.failed) outcome.result.failed += advice;
  return outcome;
}

/** A scripted reply starts nothing, and neither do other effects. */
function startsProcess(effect: Effect, run: RunContext): boolean {
  return effect.type === 'process' || effect.type === 'shell' || (effect.type === 'turn' && !run.setup.answers);
}

export async function performConfined(
  job: Job,
  effect: Effect,
  perform: (job: Job, effect: Effect) => Promise<Outcome>,
): Promise<Outcome> {
  const { run, key } = job;
  const hider = hiderOf(run);
  if (!startsProcess(effect, run)) return perform({ ...job, hider }, effect);
  const confinement = confinementOf(run.program, callersOf(key.scope), key.node, run.setup.floor);
  const { sandbox: allowed, secrets, heldBy } = confinement;
  if (!allowed && secrets.length === 0) return perform({ ...job, hider }, effect);
  await job.committed;
  // Checked again here, because a run takes on the floor of each process that answers one of its gates.
  const [beyond] = beyondFloor(confinement, run.setup.floor, run.place, run.config);
  if (beyond) throw new Failure(`It did not start: it ${beyond}`, 'fatal');

  const env: Environment = allowed ? run.environmentOf(isFixed) : { ...run.environment() };
  for (const name of secrets) {
    env[name] = await resolveSecret(name, run.place, run.config);
    hider?.add(env[name], true);
  }
  const own: RunContext = Object.assign(Object.create(run), { environment: () => env });
  const refused = new Set<string>();
  const confined: Job = { ...job, run: own, committed: undefined, hider };
  if (allowed) confined.openSandbox = (needs, texts) => open(confined, allowed, refused, needs, texts);
  return withRefusals(await perform(confined, effect), [...refused], heldBy);
}
