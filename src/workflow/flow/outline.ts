// The first pass over a flow: who its steps are, which a transition or a placeholder anywhere in the file may name.

import { isContainer } from '../../expression/evaluate.ts';
import { RESERVED_NAMES } from '../../expression/placeholder.ts';
import { Fields } from '../fields.ts';
import type { Step, Transition } from '../model.ts';
import { FLOW, STEP } from './keys.ts';

/** A transition, with the place where it was written. */
export interface Link extends Transition {
  fields: Fields;
  where: string[];
}

export interface Head {
  id: string;
  name: string;
  /** Absent after an error. */
  type?: Step['type'];
  fields: Fields;
  config: Fields;
  links: Link[];
  /** The steps that have a transition to this one. */
  sources: Set<Head>;
}

export interface Outline {
  heads: Head[];
  byId: Map<string, Head>;
  /** Each step's id and name, to its id. */
  steps: Map<string, string>;
  variables: Set<string>;
  lists: Set<string>;
}

export function readOutline(top: Fields): Outline {
  const heads = (FLOW.steps.read(top) ?? []).map(readHead);
  const byId = new Map<string, Head>();
  const byName = new Map<string, Head>();
  for (const head of heads) {
    const { id, name, fields } = head;
    const namesake = byName.get(name);
    if (byId.has(id)) {
      fields.error('id', 'duplicate-id', `Two steps have the id "${id}". Give each its own.`);
    } else if (namesake && name) {
      const message = `The steps "${namesake.id}" and "${id}" are both named "${name}". Give each its own name.`;
      fields.error(fields.has('name') ? 'name' : 'id', 'duplicate-name', message);
    }
    if (id && !byId.has(id)) byId.set(id, head);
    if (!namesake) byName.set(name, head);
  }
  for (const { id, name, fields } of heads) {
    // Where the other step has no name of its own, this is a duplicate name and is already reported.
    if (name !== id && (byId.get(name)?.name ?? name) !== name) {
      const message = `"${name}" is also the id of another step, which {{steps.${name}.output}} reads. Rename one.`;
      fields.warn('name', 'ambiguous-name', message);
    }
  }
  const ofType = (type: Step['type']): Head[] => heads.filter((head) => head.type === type);
  return {
    heads,
    byId,
    steps: new Map([...byName, ...byId].map(([name, { id }]) => [name, id])),
    variables: new Set(
      ofType('set_variable')
        .map(variableOf)
        .filter((name) => name && !RESERVED_NAMES.includes(name)),
    ),
    lists: new Set(ofType('create_task_list').map(listOf)),
  };
}

export const variableOf = ({ config }: Head): string => (peek(config, 'variableName') ?? '').trim();
export const listOf = ({ config, id }: Head): string => peek(config, 'name') ?? id;

function readHead(fields: Fields): Head {
  const id = STEP.id.read(fields);
  STEP.description.read(fields);
  return {
    id,
    name: STEP.name.read(fields) || id,
    type: STEP.type.read(fields),
    fields,
    config: STEP.config.read(fields) ?? new Fields({}, fields.at('config'), fields.findings),
    links: [],
    sources: new Set(),
  };
}

/** A key's text, leaving any complaint about it to the step's own reader. */
function peek({ data }: Fields, key: string): string | undefined {
  const value = data[key];
  return value === undefined || value === null || isContainer(value) ? undefined : String(value);
}
