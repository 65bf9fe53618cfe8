// Reads of another program's JSON, which may hold anything at any place.
import { isObject } from '../expression/evaluate.ts';
import type { Json, JsonObject } from '../expression/types.ts';

export function fields(value: unknown): JsonObject {
  return isObject(value) ? value : {};
}

export function list(value: unknown): Json[] {
  return Array.isArray(value) ? value : [];
}

export function text(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function count(value: unknown): number | null {
  return typeof value === 'number' && Number.isFinite(value) ? value : null;
}

export function parseObject(source: string): JsonObject | undefined {
  try {
    const value: unknown = JSON.parse(source);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The text of a tool's result: a string, or a list of blocks, of which an image is only named. */
export function contentText(content: unknown): string {
  const textOf = (block: JsonObject): string => text(block.text) ?? `[${block.type}]`;
  return text(content) ?? list(content).map(fields).map(textOf).join('\n');
}
