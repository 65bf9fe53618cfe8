// All that is checked and fixed before an evaluation's first trial.
import { randomBytes } from 'node:crypto';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { programOf } from '../app/admit.ts';
import type { Core } from '../app/core.ts';
import { loadStored } from '../app/stored-program.ts';
import { Refusal } from '../errors/refusal.ts';
import { workflowUnderTest } from '../insight/test/suite.ts';
import type { EvalRunOptions, EvalStartOptions } from '../record/evals.ts';
import { copyInto } from '../triggers/copy.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { Program } from '../workflow/model.ts';
import type { Diagnostic, Loaded } from '../workflow/source.ts';
import { readConfig } from '../workspace/config.ts';
import { isInside, realPath } from '../workspace/files.ts';
import { loadContext } from '../workspace/load-context.ts';
import { NamedFiles } from '../workspace/named-files.ts';
import { repositoryRoot } from '../workspace/repository.ts';
import type { Place } from '../workspace/types.ts';
import { commitOf, filesAt, filesNow } from './at-commit.ts';
import { type EvalCase, EvalFile, findEvalFile, type Variant } from './file.ts';
import { admitJudge } from './judge.ts';
import type { AgentFlags, PinnedVariant, Plan } from './ledger.ts';
import { type Arm, isScripted, startOptionsOf } from './trial.ts';

export interface Prepared {
  plan: Plan;
  arms: Arm[];
  warnings: Diagnostic[];
}

interface Found {
  variant: Variant;
  loaded: Loaded;
  program: Program;
  files: NamedFiles;
  ref?: string;
}

const NO_COMMIT = 'is no commit of this repository. Fetch it first, and quote an id that looks like a number.';

async function loadVariant(
  place: Place,
  file: EvalFile,
  variant: Variant,
  repository: string,
  scratch: string,
): Promise<Found | undefined> {
  const { fields } = variant;
  const ref = variant.ref && commitOf(place, variant.ref);
  if (variant.ref && !ref) return fields.error('ref', 'unknown-commit', `"${variant.ref}" ${NO_COMMIT}`);
  try {
    const at = ref ? await filesAt(place, repository, ref, mkdtempSync(join(scratch, 'ref-'))) : filesNow(place);
    const source = await workflowUnderTest(at.place, at.there(file.source), variant.workflow ?? file.workflow);
    if (ref && !isInside(scratch, source.file))
      fields.warn(
        'ref',
        'unused-ref',
        `At "${variant.ref}" the workflow is not in the repository, so this is ${source.file} as it is now.`,
      );
    const files = new NamedFiles(at.context);
    const loaded = await loadWorkflow(at.here(source), files.context);
    const { program, diagnostics } = loaded;
    if (program) return { variant, loaded, program, files, ref };
    file.others.push(...diagnostics.filter(({ severity }) => severity === 'error'));
    return ref ? fields.error('ref', 'invalid-value', `The workflow has errors at "${variant.ref}".`) : undefined;
  } catch (error) {
    if (!(error instanceof Refusal && error.kind === 'not-found')) throw error;
    if (ref) return fields.error('ref', 'unknown-workflow', `At "${variant.ref}": ${error.message}`);
    return (variant.workflow ? fields : file.top).error('workflow', 'unknown-workflow', error.message);
  }
}

/** Makes the checks of each variant's start, and of the judge's, without starting anything. */
async function admitAll(
  core: Core,
  file: EvalFile,
  arms: Omit<Arm, 'pinned'>[],
  flags: AgentFlags[],
  judge: AgentFlags,
): Promise<void> {
  const { admit } = await import('../app/start.ts');
  const attempt = async (blame: () => void, check: () => Promise<Diagnostic[]>): Promise<void> => {
    try {
      file.others.push(...(await check()));
    } catch (error) {
      if (!(error instanceof Refusal && error.diagnostics?.length)) throw error;
      file.others.push(...error.diagnostics);
      blame();
    }
  };
  for (const [index, { loaded, cases }] of arms.entries()) {
    const program = programOf(loaded);
    // A case that launches an agent asks the most of this machine.
    const given = cases.find((each) => !isScripted(program, each)) ?? cases[0];
    const { name, fields } = file.variants[index] ?? {};
    if (!given) continue;
    await attempt(
      () => fields !== file.top && fields?.error([], 'invalid-value', `The variant "${name}" cannot run here.`),
      async () => (await admit(core, loaded, startOptionsOf(program, flags[index] ?? {}, given))).warnings,
    );
  }
  const judged = file.caseFields.find((fields) => fields.has('judge'));
  const refusal = judged && (await admitJudge(core, judge));
  const advice = 'Choose its agent at the top of the file, with judge: {provider, model}.';
  if (refusal) judged.error('judge', 'invalid-value', `The judge cannot run here. ${refusal} ${advice}`);
  const approving = file.caseFields.find((fields) => fields.has('approvals'));
  if (approving && (await readConfig(core.place)).floor.via === 'person')
    approving.error('approvals', 'invalid-value', "The operator's floor takes approvals only from a person.");
}

function checkoutsOf(place: Place, file: EvalFile, cases: EvalCase[]): Plan['cases'] {
  const commits = new Map<string, string | undefined>();
  return cases.map(({ name, checkout = 'HEAD' }, index) => {
    if (!commits.has(checkout)) commits.set(checkout, commitOf(place, checkout));
    const [commit, fields] = [commits.get(checkout), file.caseFields[index]];
    if (!commit && checkout === 'HEAD')
      throw new Refusal('usage', 'Each trial starts from a commit, and this repository has none yet. Make one first.');
    if (!commit) fields?.error('checkout', 'unknown-commit', `"${checkout}" ${NO_COMMIT}`);
    return { name, checkout: commit ?? '' };
  });
}

function refuseDrafts(variants: { program: Program }[]): void {
  const draft = variants.find(({ program }) => program.root.status === 'draft')?.program.root;
  if (draft) throw new Refusal('forbidden', `"${draft.name}" is a draft, which runs only from the command line.`);
}

function pin({ home }: Place, { variant, loaded, program, files, ref }: Found): PinnedVariant {
  const { name, provider, model, inputs } = variant;
  const { name: workflow, hash: definitionHash } = program.root;
  const { definition } = loaded;
  return { name, provider, model, inputs, ref, workflow, definitionHash, definition, copy: copyInto(home, files) };
}

export async function prepare(core: Core, target: string, options: EvalStartOptions): Promise<Prepared> {
  const { place } = core;
  const file = new EvalFile(await findEvalFile(place, target, options.publishedOnly));
  if (!file.workflow.trim()) file.refuseErrors();
  const repository = repositoryRoot(place.project, place.env);
  const scratch = realPath(mkdtempSync(join(tmpdir(), 'tramline-eval-')));
  try {
    const found: Found[] = [];
    for (const variant of file.variants) {
      const one = await loadVariant(place, file, variant, repository ?? place.project, scratch);
      if (one) found.push(one);
    }
    const cases = file.casesOf(found.map(({ program, variant }) => ({ program, inputs: variant.inputs })));
    const commits = repository ? checkoutsOf(place, file, cases[0] ?? []) : [];
    file.refuseErrors();
    if (!repository)
      throw new Refusal(
        'usage',
        `Each trial has a worktree of its own, and ${place.project} is not in a git repository.`,
      );
    if (options.publishedOnly) refuseDrafts(found);

    const judge = {
      ...file.judge,
      provider: file.judge.provider ?? found[0]?.variant.provider ?? found[0]?.program.root.provider,
    };
    const loadedArms = found.map(({ loaded }, index) => ({ loaded, cases: cases[index] ?? [] }));
    await admitAll(core, file, loadedArms, file.variants, judge);
    const warnings = file.refuseErrors();
    const arms = found.map((one, index) => ({
      pinned: pin(place, one),
      loaded: one.loaded,
      cases: cases[index] ?? [],
    }));
    const plan: Plan = {
      id: randomBytes(6).toString('hex'),
      project: place.project,
      startedAt: new Date().toISOString(),
      source: file.source,
      repeat: options.repeat ?? file.repeat,
      variants: arms.map(({ pinned }) => pinned),
      cases: commits,
      judge,
    };
    return { plan, arms, warnings };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The same from a stored plan, whatever has become of the files since. */
export async function prepareAgain(core: Core, plan: Plan, options: EvalRunOptions): Promise<Prepared> {
  const file = new EvalFile(plan.source);
  const variants = [];
  for (const pinned of plan.variants) {
    const loaded = await loadStored(pinned.definition, loadContext({ ...core.place, copy: pinned.copy }));
    variants.push({ pinned, loaded, program: programOf(loaded), inputs: pinned.inputs });
  }
  if (options.publishedOnly) refuseDrafts(variants);
  const cases = file.casesOf(variants);
  const arms = variants.map(({ pinned, loaded }, index) => ({ pinned, loaded, cases: cases[index] ?? [] }));
  await admitAll(core, file, arms, plan.variants, plan.judge);
  return { plan, arms, warnings: file.refuseErrors() };
}
