// Claude Code reads a prompt as if it were typed: `@path` attaches that file whatever the tools allow, and a leading
// `/name` runs a command in place of the model.
import type { JsonObject } from '../../expression/types.ts';

export function looksTyped(prompt: string): boolean {
  return prompt.includes('@') || prompt.trimStart().startsWith('/');
}

/**
 * From 2.1.248, `client_composed` has the text delivered as written. Earlier versions ignore it, but look for
 * mentions and commands in a message's last block alone.
 */
export function promptMessage(prompt: string): JsonObject {
  const message = { type: 'user', parent_tool_use_id: null, session_id: '' };
  if (!looksTyped(prompt)) return { ...message, message: { role: 'user', content: prompt } };
  const content = [prompt, '(End of the message.)'].map((text) => ({ type: 'text', text }));
  return { ...message, message: { role: 'user', content }, client_composed: true };
}
