// Reading the text of one node: templates, bodies, and the files and programs that they need.

import type { Template } from '../../expression/types.ts';
import type { Fields } from '../fields.ts';
import type { TextKey } from '../key.ts';
import type { Library } from '../library.ts';
import type { AgentLimits, GraphNode, InputDeclaration, ShellBody } from '../model.ts';
import { outputsNamedIn, rewritingOf } from './body.ts';
import type { BodyReading } from './body-reading.ts';
import type { Conversations } from './conversations.ts';
import { SHELL } from './keys.ts';
import type { Draft } from './layout.ts';
import { compileText, type TextContext } from './references.ts';
import type { Topology } from './topology.ts';

/** What a group hands down to its members. */
export type Inherited = Pick<GraphNode, 'inputs' | 'cwd' | 'env' | 'alwaysRun' | 'irreversible'> & {
  digest?: string;
  limits: AgentLimits;
  errexit?: boolean;
};

/** What all the nodes of a graph share while it is compiled. */
export interface Compilation {
  library: Library;
  topology: Topology<Draft>;
  conversations: Conversations;
  declared?: Record<string, InputDeclaration>;
  /** Work that waits for a module to load. */
  later: (() => Promise<void>)[];
}

export interface Reading extends Pick<TextContext, 'afterwards' | 'bindings'> {
  graph: Compilation;
  draft: Draft;
  inherited: Inherited;
}

const REFERENCE_BYTES = 200;

function sizeOf(template: Template): number {
  return template.reduce((size, part) => size + (typeof part === 'string' ? part.length : REFERENCE_BYTES), 0);
}

/** The context of the text under `key`, on which its problems are reported. */
export function textContextOf(
  { graph, draft, inherited, afterwards, bindings }: Reading,
  fields: Fields,
  key: string,
): TextContext {
  return {
    topology: graph.topology,
    frontEnd: draft.file.frontEnd,
    reader: draft,
    afterwards,
    declared: graph.declared,
    inputs: inherited.inputs,
    bindings,
    report: (problem) => fields.findings.push({ ...problem, ...fields.at(key) }),
    affords: (value) => graph.library.affords(sizeOf(value), fields.at(key)),
  };
}

export function readTemplate(reading: Reading, fields: Fields, key: TextKey): Template | undefined {
  const text = key.read(fields);
  return text === undefined ? undefined : compileText(text, textContextOf(reading, fields, key.name));
}

/** For a kind that is text or a map: `cancel: TEXT` is short for `cancel: {reason: TEXT}`, whose `main` is `reason`. */
export function readMainText(reading: Reading, map: Fields | undefined, main: TextKey): Template {
  const { fields, kind } = reading.draft;
  const short: TextKey = { name: kind, read: () => main.read(fields, kind) };
  return readTemplate(reading, map ?? fields, map ? main : short) ?? [];
}

export function needProgram(
  { graph, draft }: Reading,
  fields: Fields,
  key: string,
  program: string,
  advice: string,
): void {
  if (!graph.library.newlyMissing(program)) return;
  const message = `"${draft.localId}" needs ${program}, which is not on the PATH. ${advice}`;
  fields.warn(key, 'missing-program', message, { blocksRun: true, near: program });
}

/** Checks for the programs that the dialect's own tool would have put on the PATH. */
export function needSupplied(
  reading: Reading,
  fields: Fields,
  key: string,
  text: string,
  language: BodyReading['language'] | 'prompt',
): void {
  const { programsIn, dialect } = reading.draft.file.frontEnd;
  for (const program of programsIn?.(text, language) ?? []) {
    needProgram(
      reading,
      fields,
      key,
      program,
      `${dialect} supplies it, and Tramline does not: put that one on the PATH, or call gh or glab.`,
    );
  }
}

/** The text of a command or script file as it is now. */
export function readResource(
  { graph, draft }: Reading,
  fields: Fields,
  key: 'command' | 'script',
  name: string,
  runtime?: 'node' | 'bun' | 'uv',
): string | undefined {
  const { context, checks } = graph.library;
  const found = context.findResource(`${key}s`, name, draft.file.source, runtime);
  if ('text' in found) return found.text;
  if (!checks) return undefined;
  const advice =
    (key === 'command' && draft.file.frontEnd.adviseOnMissing?.('commands', name)) || 'Add it, or correct the name.';
  const where = found.searched.length > 0 ? ` in ${found.searched.join(', ')}` : '';
  return fields.warn(key, 'missing-file', `The ${key} "${name}" was not found${where}. ${advice}`, { blocksRun: true });
}

/** The node's own `errexit`, else that of its group or its file. */
export function readErrexit({ draft, inherited }: Reading): boolean | undefined {
  return SHELL.errexit.read(draft.fields) ?? inherited.errexit;
}

/** `source` is empty for a named script, whose `text` is only searched for the variables that it reads. */
export function compileBody(
  reading: Reading,
  fields: Fields,
  key: string,
  language: BodyReading['language'],
  source: string,
  text = source,
): ShellBody {
  const context = textContextOf(reading, fields, key);
  const { seesEndings } = reading.draft.file.frontEnd;
  const body: ShellBody = { source, outputs: outputsNamedIn(text, context, seesEndings), variables: [] };
  if (seesEndings) body.seesEndings = true;
  const rewriting = rewritingOf({ body, language, text, context }, reading.draft.file.frontEnd);
  if (rewriting) reading.graph.later.push(rewriting);
  if (language === 'bash' && readErrexit(reading)) body.errexit = true;
  if (language === 'bash') needProgram(reading, fields, key, 'bash', 'Install it.');
  needSupplied(reading, fields, key, text, language);
  return body;
}
