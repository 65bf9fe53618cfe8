import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../expression/types.ts';
import { fields, list, parseObject, text } from '../json.ts';

export function isCut(stopReason: unknown): boolean {
  return stopReason === 'max_tokens' || stopReason === 'model_context_window_exceeded';
}

export interface ReplyParts {
  /** Takes each event of the main conversation. */
  read(event: JsonObject): void;
  /** The whole reply, given the last line. */
  whole(result: JsonObject): string;
}

/**
 * At the token limit Claude Code has the model go on in a new message, and its result holds the last one alone.
 * It also rounds the long numbers of structured output. The stream has both as the model wrote them.
 */
export function replyParts(): ReplyParts {
  let earlier = '';
  let latest = { id: '', text: '', isCut: false };
  let toolInput = '';
  let structured = '';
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
      if (streamed.type === 'content_block_start') toolInput = '';
      toolInput += text(fields(streamed.delta).partial_json) ?? '';
      if (list(message.content).some((block) => fields(block).name === 'StructuredOutput')) structured = toolInput;
      if (message.id) begin(String(message.id));
      for (const block of list(message.content)) latest.text += text(fields(block).text) ?? '';
      latest.isCut ||= isCut(message.stop_reason ?? fields(streamed.delta).stop_reason);
    },
    whole({ result, structured_output: output }: JsonObject): string {
      if (output === undefined) return earlier + (text(result) ?? '');
      return isDeepStrictEqual(parseObject(structured), output) ? structured : JSON.stringify(output);
    },
  };
}
