// Conversations that Tramline keeps itself. Each turn adds a file that names the one before, so any may be continued twice.
import { randomUUID } from 'node:crypto';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../errors/refusal.ts';
import { readJson, writeJson } from '../../expression/json.ts';
import { text } from '../json.ts';
import { LostConversation, type Turn } from './types.ts';

export function conversationFile(turn: Turn, id: string): string {
  return join(turn.scratchDir, `conversation-${id}.json`);
}

export function loadConversation<Message>(turn: Turn): Message[] {
  const parts: Message[][] = [];
  try {
    for (let id = text(turn.session?.conversation); id; ) {
      const part: { after?: string; messages: Message[] } = readJson(readFileSync(conversationFile(turn, id), 'utf8'));
      parts.push(part.messages);
      id = part.after;
    }
  } catch (error) {
    throw new LostConversation(messageOf(error));
  }
  return parts.reverse().flat();
}

/** Stores this turn's messages, and gives what the session holds as `conversation`. */
export function saveConversation<Message>(turn: Turn, messages: Message[]): string {
  const id = randomUUID();
  mkdirSync(turn.scratchDir, { recursive: true, mode: 0o700 });
  const part = { after: turn.session?.conversation, messages };
  writeFileSync(conversationFile(turn, id), writeJson(turn.hide?.(readJson(writeJson(part))) ?? part), {
    mode: 0o600,
    flush: true,
  });
  return id;
}
