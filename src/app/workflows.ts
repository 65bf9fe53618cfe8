import { join, resolve } from 'node:path';
import { outlineOf } from '../engine/outline.ts';
import { Refusal } from '../errors/refusal.ts';
import type { Diagnostic, Source } from '../workflow/source.ts';
import { type Summary, summarize } from '../workflow/summary.ts';
import { findSource, readCatalog } from '../workspace/catalog.ts';
import { choose, type Entry, readEntries, winners } from '../workspace/entries.ts';
import { isInside, statOf } from '../workspace/files.ts';
import { dialectOfPath, layersOf, RANK, type Scope } from '../workspace/layers.ts';
import type { Place } from '../workspace/types.ts';
import type { Seen, ValidateOptions, Validation, WorkflowDetail, WorkflowSummary, Workflows } from './api.ts';
import type { Checked } from './check-workflow.ts';
import { checkSeen, programHashOf } from './seen.ts';

const loadDrafts = (): Promise<typeof import('../workspace/drafts.ts')> => import('../workspace/drafts.ts');

export function openWorkflows(place: Place): Workflows {
  // Listing needs neither the compiler nor the rules.
  const check = async (source: Source): Promise<Checked> =>
    (await import('./check-workflow.ts')).checkWorkflow(place, source);

  const summaryOfFile = (source: Source): WorkflowSummary => {
    const scope = layersOf(place).findLast(({ folder }) => isInside(folder, source.file))?.scope ?? 'project';
    return present(summarize(source), source, scope);
  };

  async function mustBeValid(source: Source, refusal: string, seen: Seen = {}): Promise<Validation> {
    const { program, diagnostics } = await check(source);
    const validation = verdict(diagnostics);
    if (!validation.ok) throw new Refusal('invalid', refusal, validation.diagnostics);
    if (program) checkSeen(program, seen);
    return validation;
  }

  return {
    async list({ shadowed } = {}): Promise<WorkflowSummary[]> {
      const entries = readCatalog(place);
      const chosen = winners(entries);
      const drafts = shadowed ? winners(entries.filter(({ summary }) => summary.status === 'draft')).values() : [];
      return [...new Set([...chosen.values(), ...drafts])]
        .map(({ summary, source, layer }) => {
          const winner = chosen.get(summary.name)?.source;
          return { ...present(summary, source, layer.scope), ...(winner !== source && { shadowedBy: winner?.file }) };
        })
        .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
    },

    async describe(target, options): Promise<WorkflowDetail> {
      const source = await findSource(place, target, options);
      const { program, diagnostics } = await check(source);
      return {
        ...summaryOfFile(source),
        ...verdict(diagnostics),
        source: source.text,
        definitionHash: program?.root.hash ?? null,
        programHash: program ? programHashOf(program) : null,
        inputs: program?.root.inputs ?? null,
        outline: program ? outlineOf(program.root) : [],
      };
    },

    async validate(targets, options = {}): ReturnType<Workflows['validate']> {
      const found: Diagnostic[][] = [];
      const blockers: Diagnostic[] = [];
      const own = targets.length > 0 ? [] : readCatalog(place).filter(({ layer }) => layer.scope === 'project');
      for (const target of [...own.map(({ source }) => source.file), ...targets.flatMap((t) => expand(place, t))]) {
        try {
          const checked = await check(await findSource(place, target, options));
          found.push(checked.diagnostics);
          if (options.blockers) blockers.push(...(await checked.blockers()));
        } catch (error) {
          if (!(error instanceof Refusal && error.diagnostics.length > 0)) throw error;
          found.push(error.diagnostics);
        }
      }
      return { ...verdict([...found.flat(), ...duplicateNames(own)], options), ...(options.blockers && { blockers }) };
    },

    async validateSource(text, options = {}): Promise<Validation> {
      const { projectWorkflows } = await loadDrafts();
      const file = join(projectWorkflows(place), 'unsaved.yaml');
      return verdict((await check({ file, text, dialect: options.dialect ?? 'native' })).diagnostics, options);
    },

    plan: async (target, options) => (await import('./plan.ts')).planWorkflow(place, target, options),
    test: async (targets) => (await import('../insight/test/test.ts')).runTests(place, targets),

    async saveDraft(source, name): Promise<Validation & { name: string; file: string }> {
      const { placeDraft, writeDraft } = await loadDrafts();
      const text = source.replace(/^\uFEFF/, '');
      const validation = await mustBeValid(
        placeDraft(place, text, name),
        'The workflow has errors, and was not saved.',
      );
      // Placed again with no wait before the write, because the name may have been published meanwhile.
      const draft = placeDraft(place, text, name);
      writeDraft(draft);
      return { ...validation, name: summarize(draft).name, file: draft.file };
    },

    async publish(target, seen): Promise<WorkflowSummary> {
      const { findDraft, writePublished } = await loadDrafts();
      const source = await findDraft(place, target);
      await mustBeValid(source, `"${target}" has errors, and was not published.`, seen);
      return summaryOfFile(summarize(source).status === 'draft' ? writePublished(place, source) : source);
    },

    init: async () => (await loadDrafts()).writeFirst(place),
  };
}

function present(summary: Summary, { file, dialect }: Source, scope: Scope): WorkflowSummary {
  const { id: _id, ...shown } = summary;
  return { dialect, ...shown, scope, file };
}

/** A folder stands for the workflows in it. A bare word is a workflow's name before it is a folder's. */
function expand(place: Place, target: string): string[] {
  const folder = resolve(place.cwd, target);
  if (!statOf(folder)?.isDirectory() || choose(readCatalog(place, target), target)) return [target];
  const layer = { scope: 'project', folder, dialect: dialectOfPath(folder) ?? 'native', rank: RANK.beside } as const;
  const files = readEntries([layer]).map(({ source }) => source.file);
  if (files.length === 0) throw new Refusal('not-found', `There is no workflow file in the folder ${folder}.`);
  return files;
}

/** Shadowing between layers is meant; inside one it is nearly always a copy that kept its name. */
function duplicateNames(entries: Entry[]): Diagnostic[] {
  return [...new Set(entries.map(({ layer }) => layer))].flatMap((layer) => {
    const within = entries.filter((entry) => entry.layer === layer && !entry.summary.problem);
    const chosen = winners(within);
    return within.flatMap(({ summary: { name }, source: { file, text } }): Diagnostic[] => {
      const winner = chosen.get(name)?.source.file;
      if (winner === file) return [];
      const line = Math.max(1, text.split('\n').findIndex((row) => /^(name| {0,4}"name"):/.test(row)) + 1);
      const message = `${winner} is also named "${name}", and is the one that runs by that name. Rename one of them.`;
      return [{ severity: 'warning', code: 'duplicate-name', message, file, line, column: 1 }];
    });
  });
}

function verdict(found: Diagnostic[], { strict }: ValidateOptions = {}): Validation {
  // A child's findings, and the config's, arrive once for each workflow that was checked.
  const distinct = new Map(found.map((d) => [JSON.stringify([d.file, d.line, d.column, d.message]), d]));
  const diagnostics = [...distinct.values()].map((d): Diagnostic => (strict ? { ...d, severity: 'error' } : d));
  return { ok: diagnostics.every(({ severity }) => severity !== 'error'), diagnostics };
}
