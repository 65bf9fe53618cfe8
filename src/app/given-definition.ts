import { join } from 'node:path';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { isObject } from '../expression/evaluate.ts';
import type { Source } from '../workflow/source.ts';
import type { WorkflowDefinition } from '../workspace/define-package.ts';
import { projectWorkflows } from '../workspace/drafts.ts';
import type { Place } from '../workspace/types.ts';
import type { StartOptions } from './api.ts';

/** JSON would drop a function in silence, and a node would then run without its condition. */
function onlyData(key: string, value: unknown): unknown {
  if (typeof value === 'function' || typeof value === 'symbol') throw new Error(`"${key}" is a ${typeof value}`);
  return value;
}

/**
 * A workflow given as an object is read as a file of the project, so it finds the project's commands and children.
 * No such file exists, so a resume uses the copy that the run has stored.
 */
export function sourceOfDefinition(place: Place, definition: WorkflowDefinition, options: StartOptions): Source {
  if (!isObject(definition)) throw new Refusal('usage', 'A workflow is a name, a path or a definition as an object.');
  if (options.publishedOnly) throw new Refusal('forbidden', 'With publishedOnly, a workflow is started by its name.');
  try {
    const text = JSON.stringify(definition, onlyData, 2);
    return { file: join(projectWorkflows(place), '(given as an object)'), text, dialect: options.dialect ?? 'native' };
  } catch (error) {
    throw new Refusal('usage', `A workflow's definition must be plain data, but ${messageOf(error)}.`);
  }
}
