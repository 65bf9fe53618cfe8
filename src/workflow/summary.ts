import { basename, extname } from 'node:path';
import { isContainer } from '../expression/evaluate.ts';
import type { JsonObject } from '../expression/types.ts';
import { parseDocument } from './document.ts';
import { present } from './fields.ts';
import type { Dialect, Shape } from './model.ts';
import type { Source } from './source.ts';

export interface Summary {
  name: string;
  /** A flow's own id, where it gives one. */
  id?: string;
  description: string;
  shape: Shape;
  status: 'draft' | 'published';
  snapshot?: string;
  tags?: string[];
  dialect?: Dialect;
  /** Why the file is plainly no workflow. Its name may then be that of the file. */
  problem?: string;
}

export function shapeOf(data: JsonObject): Shape {
  return 'steps' in data && !('nodes' in data) ? 'flow' : 'graph';
}

/** The file's own `dialect` key outranks the folder that it is in. */
export function dialectOf(data: JsonObject, source: Source): Dialect {
  return (['native', 'keelson', 'archon'] as const).find((name) => name === data.dialect) ?? source.dialect;
}

/** What the catalog shows of a file, without compiling it. */
export function summarize(source: Source): Summary {
  const { data = {}, diagnostics } = parseDocument(source);
  const text = (key: string): string | undefined => (isContainer(data[key] ?? {}) ? undefined : String(data[key]));
  const [first] = diagnostics;
  const shape = shapeOf(data);
  let problem = first && `Line ${first.line}: ${first.message}`;
  if (!text('name')) problem ??= 'The file has no "name".';
  if (!Array.isArray(data.nodes ?? data.steps)) problem ??= 'The file has no list of "nodes" or "steps".';
  return present({
    name: text('name') || basename(source.file, extname(source.file)),
    id: shape === 'flow' ? text('id') : undefined,
    description: text('description') ?? '',
    shape,
    status: data.status === 'draft' ? 'draft' : 'published',
    snapshot: text('snapshot'),
    tags: data.tags
      ? [data.tags]
          .flat()
          .filter((tag) => typeof tag !== 'object')
          .map(String)
      : undefined,
    dialect: dialectOf(data, source),
    problem,
  });
}
