// The first pass over a graph: its ids, kinds and edges, with includes and loop groups flattened.
import { isObject } from '../../expression/evaluate.ts';
import { MAX_NODES } from '../document.ts';
import { type Fields, ON_KEY } from '../fields.ts';
import type { TextKey } from '../key.ts';
import { type Library, MAX_NESTING, type Opened } from '../library.ts';
import { didYouMean } from '../suggest.ts';
import { NODE_TRAITS } from '../traits.ts';
import { GRAPH, KIND_KEYS, KINDS, NODE } from './keys.ts';
import { type Outline, variableName } from './topology.ts';

const RESERVED_IDS = ['inputs', 'INPUTS', 'ARGUMENTS', 'ARTIFACTS_DIR', 'memory', 'converge'];

/** A node whose text is not compiled yet. */
export interface Draft extends Outline {
  fields: Fields;
  file: Opened;
  /** It has no kind, or several, so `kind` means nothing. */
  kindless?: true;
  requestSchema?: Outline['outputSchema'];
  /** A group's direct members, and the map that lists them. */
  group?: { members: Draft[]; fields: Fields; included?: Opened };
}

interface Layout {
  library: Library;
  drafts: Draft[];
  byVariable: Map<string, Draft>;
  overflowed?: true;
}

interface Scope {
  file: Opened;
  parent?: Draft;
  /** The files that include this one, outermost first, and then this one. */
  trail: Opened[];
}

function readKind(fields: Fields, label: string): Outline['kind'] | undefined {
  const kinds = KINDS.filter((kind) => fields.has(kind));
  const [kind, second] = kinds;
  if (second) {
    fields.error(
      second,
      'node-kind',
      `The node ${label} has several kinds: ${kinds.join(', ')}. Give each a node of its own.`,
      ON_KEY,
    );
    return undefined;
  }
  const blanks = KINDS.filter((other) => fields.data[other] === null);
  for (const blank of blanks) {
    const fix = kind ? 'Remove it' : 'Write its value after it, or indent the lines that belong to it';
    fields.raw(blank);
    fields[kind ? 'warn' : 'error'](blank, 'node-kind', `"${blank}" of the node ${label} is empty. ${fix}.`, ON_KEY);
  }
  if (!kind && blanks.length === 0)
    fields.error([], 'node-kind', `The node ${label} has no kind. Give it one of ${KINDS.join(', ')}.`);
  // Archon spells a question as `wait.attention` or `approval.decisions`.
  const map = kind && fields.data[kind];
  const asks = isObject(map) && (kind === 'wait' ? map.attention : kind === 'approval' && map.decisions);
  return asks ? 'ask' : kind;
}

/** Whether the id is free. */
function claimId(draft: Draft, { byVariable }: Layout): boolean {
  const { id, localId, fields } = draft;
  if (RESERVED_IDS.includes(localId))
    fields.error('id', 'reserved-id', `The id "${localId}" is reserved. Choose another.`);
  const variable = variableName(id);
  const other = byVariable.get(variable);
  if (!other) byVariable.set(variable, draft);
  else if (other.id === id)
    fields.error('id', 'duplicate-id', `Duplicate id "${id}": an earlier node has it. Rename one.`);
  else {
    const message = `The ids "${other.id}" and "${id}" share the variable TRAMLINE_NODE_${variable}_OUTPUT. Rename one.`;
    fields.error('id', 'variable-clash', message);
  }
  return other?.id !== id;
}

function draftOf(fields: Fields, { file, parent }: Scope, layout: Layout): Draft {
  const localId = NODE.id.read(fields);
  const kind = readKind(fields, localId ? `"${localId}"` : 'here');
  const id = parent ? `${parent.id}__${localId}` : localId;
  const draft: Draft = { id, localId, kind: kind ?? 'bash', parent: parent?.id, dependsOn: [], fields, file };
  if (!kind) draft.kindless = true;
  // A node with no id of its own is still checked, under one that nothing can name.
  if (!localId || !claimId(draft, layout)) draft.id = `\0${layout.drafts.length}`;
  if (NODE_TRAITS[draft.kind].takes.includes('output_schema')) {
    const [schema, format] = [NODE.output_schema.read(fields), NODE.output_format.read(fields)];
    draft.outputSchema = schema ?? (format && file.frontEnd.checkedFormat(format));
    draft.requestSchema = format ?? schema;
  }
  return draft;
}

function link(siblings: Draft[], { parent }: Scope, layout: Layout): void {
  const byName = new Map(siblings.filter(({ id }) => id[0] !== '\0').map((draft) => [draft.localId, draft]));
  for (const draft of siblings) {
    const ids = new Set<string>();
    for (const [index, name] of (NODE.depends_on.read(draft.fields) ?? []).entries()) {
      const dependency = byName.get(name);
      if (dependency) {
        ids.add(dependency.id);
        continue;
      }
      const elsewhere = layout.byVariable.get(variableName(name));
      let hint = name.includes(',') ? ` Write a list: [${name}].` : didYouMean(name, byName.keys());
      if (elsewhere?.id === name && elsewhere.parent !== undefined)
        hint = ` Depend on its group, "${elsewhere.parent}".`;
      else if (parent?.kind === 'loop_group')
        hint ||= ` What lies outside goes in the depends_on of "${parent.localId}".`;
      const message = `"${draft.localId}" depends on "${name}", and there is no such node${parent ? ' beside it' : ''}.${hint}`;
      draft.fields.error(['depends_on', index], 'unknown-dependency', message);
    }
    draft.dependsOn = [...ids];
  }
}

/** The node that a key such as `returns` names. */
export function namedNode(fields: Fields, key: TextKey, siblings: Draft[]): string | undefined {
  const name = key.read(fields);
  const found = siblings.find(({ localId }) => localId === name);
  if (name === undefined || found) return found?.id;
  const hint = didYouMean(
    name,
    siblings.map(({ localId }) => localId),
  );
  return fields.error(key.name, 'unknown-node', `"${key.name}" names "${name}", and there is no such node.${hint}`);
}

async function openIncluded(draft: Draft, scope: Scope, library: Library): Promise<Opened | undefined> {
  const name = KIND_KEYS.include.include.read(draft.fields);
  const included = name ? await library.openNamed(name, draft.fields.at('include'), scope.trail) : undefined;
  if (included?.shape === 'flow') {
    return draft.fields.error(
      'include',
      'include-flow',
      `"${name}" is a flow, which has no nodes to include. Run it with "workflow: ${name}".`,
    );
  }
  if (included && scope.trail.length > MAX_NESTING)
    return library.tooDeep(
      draft.fields.at('include'),
      [...scope.trail, included].map(({ header }) => header.name),
    );
  return included && library.affords(included.source.text.length, draft.fields.at('include')) ? included : undefined;
}

async function expand(draft: Draft, scope: Scope, layout: Layout): Promise<void> {
  const included = draft.kind === 'include' ? await openIncluded(draft, scope, layout.library) : undefined;
  const fields = draft.kind === 'include' ? included?.top : KIND_KEYS.loop_group.loop_group.read(draft.fields);
  if (!fields) return;
  const trail = included ? [...scope.trail, included] : scope.trail;
  const members = await layOutNodes(fields, { file: included ?? scope.file, parent: draft, trail }, layout);
  const needed = new Set(members.flatMap(({ dependsOn }) => dependsOn));
  draft.group = { members, fields, included };
  draft.returns =
    (included && namedNode(fields, GRAPH.returns, members)) ?? members.find(({ id }) => !needed.has(id))?.id;
}

async function layOutNodes(holder: Fields, scope: Scope, layout: Layout): Promise<Draft[]> {
  holder.require('nodes', scope.parent ? 'a list of nodes' : 'a list of nodes for a graph, or "steps" for a flow');
  const { nodes } = holder.data;
  const count = Array.isArray(nodes) ? nodes.length : undefined;
  if (isObject(holder.raw('nodes'))) {
    holder.wrong('nodes', 'a list', ' Start each node with "- id: NAME".');
    return [];
  }
  if (count === 0) holder.error('nodes', 'missing-key', '"nodes" is empty: give at least one node.');
  const overflow = (): Draft[] => {
    const message = `With what it includes, the graph has more than the limit of ${MAX_NODES.toLocaleString('en')} nodes. Split it into child workflows.`;
    if (!layout.overflowed) holder.error('nodes', 'limit', message, ON_KEY);
    layout.overflowed = true;
    return [];
  };
  if (layout.drafts.length + (count ?? 0) > MAX_NODES) return overflow();
  const siblings: Draft[] = [];
  for (const fields of GRAPH.nodes.read(holder) ?? []) {
    const draft = draftOf(fields, scope, layout);
    siblings.push(draft);
    layout.drafts.push(draft);
    if (NODE_TRAITS[draft.kind].performer === 'members') await expand(draft, scope, layout);
    if (layout.overflowed || layout.drafts.length > MAX_NODES) return overflow();
  }
  link(siblings, scope, layout);
  return siblings;
}

/** Every node in file order, each group before its members; or nothing, past the limit on their number. */
export async function layOut(file: Opened, library: Library): Promise<Draft[] | undefined> {
  const layout: Layout = { library, drafts: [], byVariable: new Map() };
  await layOutNodes(file.top, { file, trail: [file] }, layout);
  return layout.overflowed ? undefined : layout.drafts;
}
