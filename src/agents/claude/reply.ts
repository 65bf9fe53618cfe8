import type { JsonObject } from '../../expression/types.ts';
import { fields, list, text } from '../json.ts';

export function isCut(stopReason: unknown): boolean {
  return stopReason === 'max_tokens' || stopReason === 'model_context_window_exceeded';
}

export interface ReplyParts {
  /** Takes each event of the main conversation. */
  read(event: JsonObject): void;
  /** What the model had said before the last part of its reply. */
  before(): string;
}

/** At the token limit Claude Code has the model go on in a new message, and its result holds the last one alone. */
export function replyParts(): ReplyParts {
  let earlier = '';
  let latest = { id: '', text: '', isCut: false };
  function begin(id: string): void {
    if (id === latest.id) return;
    earlier = latest.isCut ? earlier + latest.text : '';
    latest = { id, text: '', isCut: false };
  }
  return {
    read(event: JsonObject): void {
      const streamed = fields(event.event);
      const message = fields(event.type === 'assistant' ? event.message : streamed.message);
      if (message.model === '<synthetic>') return;
      if (message.id) begin(String(message.id));
      for (const block of list(message.content)) latest.text += text(fields(block).text) ?? '';
      latest.isCut ||= isCut(message.stop_reason ?? fields(streamed.delta).stop_reason);
    },
    before: () => earlier,
  };
}
