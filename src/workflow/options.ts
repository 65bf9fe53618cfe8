// A question's options, whether the file lists them or a node's output does.
import { isContainer, isObject } from '../expression/evaluate.ts';
import { writeJson } from '../expression/json.ts';
import type { Json } from '../expression/types.ts';
import type { Option } from './model.ts';

const MOST_OPTIONS = 1000;
const LONGEST_TEXT = 2000;

function textOf(value: Json | undefined): string | undefined {
  const text = value === undefined || value === null || isContainer(value) ? '' : String(value).trim();
  return text === '' || text.length > LONGEST_TEXT ? undefined : text;
}

/** The options, or what is wrong with the list, as the end of a sentence about it. */
export function readOptions(list: Json | undefined): Option[] | string {
  const shown = (value: Json | undefined): string => writeJson(value ?? '').slice(0, 200);
  if (!Array.isArray(list)) return `must be a list of ids or of {id, label}, but it is ${shown(list)}.`;
  if (list.length === 0) return 'is an empty list, so there is nothing to choose.';
  if (list.length > MOST_OPTIONS) return `has ${list.length} entries, and the limit is ${MOST_OPTIONS}.`;
  const options = new Map<string, Option>();
  for (const item of list) {
    const id = textOf(isObject(item) ? item.id : item);
    const label = isObject(item) ? textOf(item.label ?? id) : id;
    if (id === undefined || label === undefined)
      return `has the entry ${shown(item)}. Each must be an id or {id, label}, as text of up to ${LONGEST_TEXT} characters.`;
    if (options.has(id)) return `has the id "${id}" twice.`;
    options.set(
      id,
      isObject(item) && item.value !== undefined ? { id, label, value: writeJson(item.value) } : { id, label },
    );
  }
  return [...options.values()];
}
