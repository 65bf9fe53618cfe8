import { callsOf, checkInputs, checkKeysOfARun } from './calls.ts';
import { MAX_NODES } from './document.ts';
import { ON_KEY } from './fields.ts';
import { compileGraph } from './graph/compile.ts';
import { hashOf } from './hash.ts';
import { Library, MAX_NESTING, type Opened } from './library.ts';
import type { Program, Workflow } from './model.ts';
import { runRules } from './rules/index.ts';
import type { Diagnostic, LoadContext, Loaded, Source } from './source.ts';
import { unitsOf } from './units.ts';

interface Compiled {
  workflow: Workflow;
  /** Covers every workflow below it too. */
  digest: string;
  /** The longest chain of children below it, by name. */
  deepest: string[];
}

interface Family {
  library: Library;
  byFile: Map<string, Compiled | undefined>;
  children: Map<string, Workflow>;
}

async function compile(file: Opened, library: Library): Promise<Workflow | undefined> {
  if (file.shape === 'graph') return compileGraph(file, library);
  const { steps } = file.top.data;
  if (Array.isArray(steps) && steps.length > MAX_NODES) {
    const message = 'The flow has more than the limit of 20,000 steps. Split it into child workflows.';
    return file.top.error('steps', 'limit', message, ON_KEY);
  }
  const { compileFlow } = await import('./flow/compile.ts');
  return compileFlow(file.top, file.header, library.checks ? library.context : undefined);
}

/** The `setup` runs as part of each node that has a worktree of its own, in a child too, so an edit to it is one to them. */
function addSetupToDigests(workflow: Workflow): void {
  const { setup } = workflow.worktree;
  if (setup === undefined) return;
  for (const unit of unitsOf(workflow)) if (unit.worktree || 'call' in unit) unit.digest = hashOf([unit.digest, setup]);
}

/** Compiles the last file of `trail`, and every child that it can start. */
async function compileFamily(file: Opened, above: Opened[], family: Family): Promise<Compiled | undefined> {
  const { library, byFile, children } = family;
  if (byFile.has(file.source.file)) return byFile.get(file.source.file);
  const workflow = await compile(file, library);
  const compiled: Compiled | undefined = workflow && { workflow, digest: workflow.hash, deepest: [] };
  byFile.set(file.source.file, compiled);
  if (!compiled) return undefined;
  addSetupToDigests(compiled.workflow);
  const trail = [...above, file];
  for (const use of callsOf(compiled.workflow)) {
    const name = use.call.workflow;
    const opened = name ? await library.openNamed(name, use.site, trail) : undefined;
    if (!opened) continue;
    const chain = [...trail.map(({ header }) => header.name), name, ...(byFile.get(opened.source.file)?.deepest ?? [])];
    if (chain.length > MAX_NESTING + 1) {
      library.tooDeep(use.site, chain);
      continue;
    }
    const child = await compileFamily(opened, trail, family);
    if (!child) continue;
    children.set(name, child.workflow);
    checkInputs(use, child.workflow, library.findings);
    checkKeysOfARun(use, child.workflow, (trail[0] ?? file).header, library.findings);
    if (child.deepest.length >= compiled.deepest.length) compiled.deepest = [name, ...child.deepest];
    if (use.unit) use.unit.digest = hashOf([use.unit.digest, child.digest]);
    compiled.digest = hashOf([compiled.digest, child.digest]);
  }
  // A child's own hash leaves out what it includes.
  if (above.length > 0 && compiled.workflow.shape === 'graph') {
    compiled.digest = hashOf([compiled.digest, ...compiled.workflow.nodes.map(({ digest }) => digest)]);
  }
  return compiled;
}

const isValid = (diagnostics: Diagnostic[]): boolean => diagnostics.every(({ severity }) => severity !== 'error');

/** Compiles a file of either shape and any dialect. `rules: false` only compiles, for a run's stored definition. */
export async function loadWorkflow(
  source: Source,
  context: LoadContext,
  options: { rules?: boolean } = {},
): Promise<Loaded> {
  const library = new Library(context, options.rules ?? true);
  const family: Family = { library, byFile: new Map(), children: new Map() };
  const opened = await library.open(source);
  const root = opened && (await compileFamily(opened, [], family));
  const program: Program | undefined = root && { root: root.workflow, children: Object.fromEntries(family.children) };
  const hasTriggers = opened && program && library.checks && opened.top.has('triggers');
  const triggers = hasTriggers ? (await import('./triggers/read.ts')).readTriggers(opened.top, program) : [];
  let diagnostics = library.diagnostics();
  const isSound = isValid(diagnostics);
  // A flow with errors has steps missing, and a graph has at least each node whole.
  const checkable = isSound || program?.root.shape === 'graph' ? program : undefined;
  if (checkable && library.checks) {
    for (const finding of await runRules(checkable, isSound)) library.findings.push(finding);
    diagnostics = library.diagnostics();
  }
  return {
    ...(isValid(diagnostics) ? { program } : { broken: checkable }),
    definition: { root: source, named: Object.fromEntries(library.named), filesHash: library.filesHash() },
    triggers,
    autoResume: opened?.autoResume,
    diagnostics,
    locate: (finding) => library.locate(finding),
  };
}
