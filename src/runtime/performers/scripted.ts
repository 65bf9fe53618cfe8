import type { TurnResult } from '../../agents/types.ts';
import { NO_USAGE } from '../../engine/effects.ts';
import { writeJson } from '../../expression/json.ts';
import type { Json } from '../../expression/types.ts';

export function answerName(answers: Record<string, Json>, names: string[]): string | undefined {
  return [...names, '*'].find((name) => Object.hasOwn(answers, name));
}

/** The reply that `--answers` holds for a node, under the first of its names that has one. It takes that place in the list. */
export function scriptedReply(
  answers: Record<string, Json>,
  names: string[],
  places: Map<string, number>,
): TurnResult & { answer?: string } {
  const turn = { provider: 'scripted', model: null, usage: NO_USAGE };
  const answer = answerName(answers, names);
  if (answer === undefined) {
    const message = `The answers have no reply for "${names[0]}". Add one under that name, or under "*".`;
    return { ...turn, text: '', error: { message, class: 'fatal' } };
  }
  const replies = answers[answer];
  const place = places.get(answer) ?? 0;
  places.set(answer, place + 1);
  const reply = (Array.isArray(replies) ? replies[Math.min(place, replies.length - 1)] : replies) ?? '';
  return { ...turn, answer, text: typeof reply === 'string' ? reply : writeJson(reply) };
}
