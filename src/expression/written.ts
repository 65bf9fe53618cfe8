import type { Template } from './types.ts';

/** A template's text with each reference as its author wrote it. */
export function written(template: Template): string {
  return template.map((part) => (typeof part === 'string' ? part : part.written)).join('');
}
