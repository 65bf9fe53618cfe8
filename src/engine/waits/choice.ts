import { startOf } from '../../errors/shorten.ts';
import type { Ask } from './types.ts';

/**
 * The ids of the options that an answer chooses, or why the question does not take it, to follow the question's name.
 * An approval or a rejection chooses the option `approve` or `reject`.
 */
export function choiceOf(
  { options, multiple }: Ask,
  given: { approved?: boolean; choose?: string[] },
): string[] | string {
  const { approved, choose = [] } = given;
  const ids = options.map(({ id }) => id);
  if (ids.length === 0)
    return choose.length > 0 || approved === false ? 'has no options. Answer it with a message.' : [];
  const chosen = [...new Set([...choose, ...(approved === undefined ? [] : [approved ? 'approve' : 'reject'])])];
  const unknown = chosen.find((id) => !ids.includes(id));
  const listed = `Its options are: ${ids.join(', ')}.`;
  if (unknown !== undefined) return `has no option "${startOf(unknown, 200)}". ${listed}`;
  if (chosen.length === 0) return `needs a choice. ${listed}`;
  return chosen.length > 1 && !multiple ? `takes only one choice. ${listed}` : chosen;
}
