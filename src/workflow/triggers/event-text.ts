// Text that holds `$event`.
import { comparisonsOf, parseCondition } from '../../expression/condition.ts';
import { isContainer, mapOperands } from '../../expression/evaluate.ts';
import { writeJson } from '../../expression/json.ts';
import { findMarkers } from '../../expression/text.ts';
import type { Condition } from '../../expression/types.ts';
import type { Fields } from '../fields.ts';
import { nearest } from '../suggest.ts';
import type { EventPath, EventValue } from './types.ts';

const FORM = 'Write $event, then a dot before each field or index, as in $event.labels.0.name.';
const NO_EVENT = 'A time has no $event: only a poll and a webhook do.';

/** Reads a key that may hold `$event`. `hasEvent` is false in a trigger of times. */
export function readEventValue(fields: Fields, key: string, hasEvent: boolean): EventValue | undefined {
  const text = fields.raw(key);
  const refuse = (near: string, why: string): undefined => fields.error(key, 'invalid-event-path', why, { near });
  if (text === undefined) return undefined;
  if (typeof text !== 'string') {
    if (!isContainer(text) || !writeJson(text).includes('$event')) return { literal: text };
    return refuse('$event', '$event cannot stand inside a list or a map. Give each part an input of its own.');
  }
  const parts: (string | EventPath)[] = [];
  let done = 0;
  for (const { start, words, escaped } of findMarkers(text)) {
    // In `$event.repo-$event.number`, the hyphen is text.
    const written = `$${words.join('.')}`.replace(/-+$/, '');
    const [head = '', ...path] = written.slice(1).split('.');
    const rest = text.slice(start + written.length);
    if (escaped) {
      parts.push(text.slice(done, start - 1));
      done = start;
    } else if (head === 'event') {
      if (!hasEvent) return refuse(written, NO_EVENT);
      if (/^(\[|\.[.[*])/.test(rest) || (start === 0 && rest === '.'))
        return refuse(written, `"${written}${rest.split(/\s/)[0]}" is not a path. ${FORM}`);
      parts.push(text.slice(done, start), path);
      done = start + written.length;
    } else if (/^\D/.test(head) && (path.length > 0 || nearest(head, ['event']))) {
      return refuse(
        written,
        `A trigger can read only $event, not ${written}. For the text itself, write \\${written}.`,
      );
    }
  }
  if (/\$\{event\b|\{\{\s*event\b/.test(text)) return refuse('{', `Braces are not read here. ${FORM}`);
  parts.push(text.slice(done));
  if (parts.every((part) => typeof part === 'string')) return { literal: parts.join('') };
  return { parts: parts.filter((part) => part !== '') };
}

export function readEventCondition(fields: Fields, key: string, text: string): Condition<EventPath> | undefined {
  const parsed = parseCondition(text);
  if (parsed.kind === 'malformed')
    return fields.error(key, 'invalid-condition', `This "${key}" is malformed: ${parsed.problem}.`);
  const bad = comparisonsOf(parsed).find(({ left }) => !/^\$event(\.[^.[\]{}*]+)*$/.test(left))?.left;
  if (bad) return fields.error(key, 'invalid-event-path', `"${bad}" is not a path. ${FORM}`, { near: bad });
  return mapOperands(parsed, (written) => written.split('.').slice(1));
}
