// The three ways in which Tramline writes a workflow file: a draft, its publication, and a project's first.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { Refusal } from '../errors/refusal.ts';
import { parseJson } from '../expression/evaluate.ts';
import type { Source } from '../workflow/source.ts';
import { summarize } from '../workflow/summary.ts';
import { fileOf, findSource, readCatalog } from './catalog.ts';
import { choose, sourceOf, stemOf } from './entries.ts';
import { isInside, slugOf, statOf, writeWhole, writing } from './files.ts';
import { layersOf } from './layers.ts';
import { withStatus } from './status-line.ts';
import type { Place } from './types.ts';

const FIRST_WORKFLOW = `name: first
description: Gather a fact, then greet someone with it.
# A bash node stops at the first command that fails. Without this, only its last command counts.
errexit: true
inputs:
  who: { default: world, description: Whom to greet }
nodes:
  - id: count
    bash: ls | wc -l | tr -d ' '

  # Inputs and earlier outputs reach a shell as variables, never as part of its source.
  - id: greet
    depends_on: [count]
    bash: |
      echo "Hello, $TRAMLINE_INPUTS_who. Entries in this project: $TRAMLINE_NODE_count_OUTPUT."

  # To bring in an agent, and a person, remove the comment marks:
  # - id: describe
  #   depends_on: [greet]
  #   prompt: Say in one sentence what this project is. It has $count.output entries.
  #   allowed_tools: [Read, Glob, Grep]
  # - id: confirm
  #   depends_on: [describe]
  #   approval: "Is this right? $describe.output"
`;

export function projectWorkflows(place: Place): string {
  return join(place.project, '.tramline', 'workflows');
}

function write(file: string, text: string): void {
  writing(file, 'Check the permissions of its folder and the space on its disk.', () => writeWhole(file, text));
}

export function writeFirst(place: Place): { file: string; created: boolean } {
  const present = readCatalog(place, 'first').find(
    ({ layer, summary }) => layer.scope === 'project' && summary.name === 'first',
  );
  const file = present?.source.file ?? join(projectWorkflows(place), 'first.yaml');
  if (statOf(file)) return { file, created: false };
  write(file, FIRST_WORKFLOW);
  return { file, created: true };
}

/** Where a draft belongs: over the project's earlier draft of that name, else in a new file called `fileName`. */
export function placeDraft(place: Place, text: string, fileName?: string): Source {
  if (fileName !== undefined && /[/\\]|^\./.test(fileName)) {
    throw new Refusal('usage', `"${fileName}" is a path. Give a plain name, such as fix-tests.`);
  }
  const folder = projectWorkflows(place);
  const { name, id } = summarize({ file: join(folder, fileName || 'draft.yaml'), text, dialect: 'native' });
  const entries = readCatalog(place);
  const claimed = [name, id, fileName].filter((word) => word !== undefined);
  const published = entries.findLast(
    ({ summary }) => summary.status !== 'draft' && claimed.some((word) => word === summary.name || word === summary.id),
  );
  if (published) {
    throw new Refusal(
      'conflict',
      `A draft cannot replace or shadow the published workflow "${published.summary.name}" ` +
        `(${published.source.file}). Give it another name${id ? ' and id' : ''}.`,
    );
  }
  const earlier = entries.find(({ source, summary }) => summary.name === name && isInside(folder, source.file));
  if (earlier) return { file: earlier.source.file, text, dialect: 'native' };

  const stem = slugOf(fileName ? stemOf(fileName) : name) || 'draft';
  const extension = parseJson(text) === undefined ? 'yaml' : 'json';
  for (let copy = 1; ; copy++) {
    const file = join(folder, `${stem}${copy > 1 ? `-${copy}` : ''}.${extension}`);
    if (!statOf(file)) return { file, text, dialect: 'native' };
  }
}

export function writeDraft(draft: Source): void {
  const text = withStatus(draft, 'draft');
  if (text === undefined) {
    throw new Refusal('usage', 'The workflow could not be marked as a draft. Give it the line "status: draft".');
  }
  write(draft.file, text);
}

/** As `findSource`, but it also finds a draft that a published workflow of the same name keeps out of the catalog. */
export async function findDraft(place: Place, target: string): Promise<Source> {
  const entries = fileOf(place, target) ? [] : readCatalog(place, target);
  const published = choose(entries, target);
  const drafts = entries.filter(({ summary, rank }) => summary.status === 'draft' && rank >= (published?.rank ?? 0));
  const draft = choose(drafts, target);
  return draft ? sourceOf(draft) : findSource(place, target);
}

export function writePublished(place: Place, draft: Source): Source {
  const scope = layersOf(place).find(({ folder }) => isInside(folder, draft.file))?.scope;
  if (scope === 'bundled' || scope === 'package') {
    throw new Refusal(
      'forbidden',
      `${draft.file} is part of a package. Copy it into the project, and publish the copy.`,
    );
  }
  const text = withStatus(draft, 'published');
  if (text === undefined) {
    throw new Refusal('usage', `${draft.file} has no plain "status: draft" line to change. Edit its status by hand.`);
  }
  const bom = readFileSync(draft.file, 'utf8').startsWith('\uFEFF') ? '\uFEFF' : '';
  write(draft.file, bom + text);
  return { ...draft, text };
}
