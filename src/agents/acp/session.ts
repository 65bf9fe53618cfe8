import { writeFileSync } from 'node:fs';
import type { JsonObject } from '../../expression/types.ts';
import { which } from '../../process/which.ts';
import { conversationFile, loadConversation } from '../driver/conversation.ts';
import { type Turn, TurnError } from '../driver/types.ts';
import { fields, list, text } from '../json.ts';
import type { McpServer } from '../plan/mcp-file.ts';
import { AgentError, type Connection } from './connection.ts';
import type { Profile } from './profile.ts';

export interface Exchange {
  prompt: string;
  reply: string;
}

export interface Session {
  id: string;
  /** The earlier exchanges, where the agent does not hold them itself and has to be told. */
  retold: Exchange[];
}

function serverEntry(turn: Turn, server: McpServer, transports: JsonObject): JsonObject {
  const pairs = (table: Record<string, string>): JsonObject[] =>
    Object.entries(table).map(([name, value]) => ({ name, value }));
  const { name } = server;
  if (server.type === 'stdio') {
    const command = server.command.includes('/') ? server.command : which(server.command, turn.env);
    if (!command)
      throw new TurnError('other', `the mcp server "${name}" needs ${server.command}, which is not on the PATH`);
    return { name, command, args: server.args, env: pairs(server.env) };
  }
  if (!transports[server.type])
    throw new TurnError('fatal', `it cannot use the mcp server "${name}" over ${server.type}`);
  return { name, type: server.type, url: server.url, headers: pairs(server.headers) };
}

/** A session that is loaded moves on, so only the first turn to continue from a given point may load it. */
function claim(turn: Turn): boolean {
  try {
    writeFileSync(`${conversationFile(turn, String(turn.session?.conversation))}.taken`, '', { flag: 'wx' });
    return true;
  } catch {
    return false;
  }
}

async function reopen(
  turn: Turn,
  agent: Connection,
  able: JsonObject,
  base: JsonObject,
): Promise<JsonObject | undefined> {
  const sessionId = text(turn.session?.id);
  // OpenCode goes on working in the folder that a session began in, whichever it is told.
  if (!sessionId || (turn.session?.cwd ?? turn.cwd) !== turn.cwd) return undefined;
  const { fork, resume } = fields(able.sessionCapabilities);
  const method = fork ? 'session/fork' : resume ? 'session/resume' : able.loadSession && 'session/load';
  if (!method || !(fork || claim(turn))) return undefined;
  try {
    return { sessionId, ...(await agent.request(method, { ...base, sessionId })) };
  } catch (error) {
    if (!(error instanceof AgentError)) throw error;
    return undefined;
  }
}

async function selectModel(agent: Connection, opened: JsonObject, sessionId: string, model: string): Promise<void> {
  const option = list(opened.configOptions).find((entry) => fields(entry).category === 'model');
  if (option)
    await agent.request('session/set_config_option', { sessionId, configId: fields(option).id ?? null, value: model });
  else if (opened.models) await agent.request('session/set_model', { sessionId, modelId: model });
  else throw new TurnError('fatal', `it offers no choice of model, so it cannot use "${model}". Use "auto"`);
}

export async function openSession(turn: Turn, agent: Connection, profile: Profile): Promise<Session> {
  const { settled = [] } = profile;
  const greeting = await agent.request('initialize', { protocolVersion: 1, clientCapabilities: {} });
  if (greeting.protocolVersion !== 1)
    throw new TurnError('fatal', `it speaks version ${greeting.protocolVersion} of the Agent Client Protocol, not 1`);
  const able = fields(greeting.agentCapabilities);
  const servers = settled.includes('servers') ? [] : turn.servers;
  const base = {
    cwd: turn.cwd,
    mcpServers: servers.map((server) => serverEntry(turn, server, fields(able.mcpCapabilities))),
  };
  const reopened = settled.includes('conversation') ? undefined : await reopen(turn, agent, able, base);
  const opened = reopened ?? (await agent.request('session/new', base));
  const id = text(opened.sessionId);
  if (!id) throw new TurnError('other', 'malformed stream: its new session has no id');
  if (profile.mode) await agent.request('session/set_mode', { sessionId: id, modeId: profile.mode });
  if (turn.model && !settled.includes('model')) await selectModel(agent, opened, id, turn.model);
  const retold = reopened || settled.includes('conversation') ? [] : loadConversation<Exchange>(turn);
  if (retold.length > 0)
    turn.onNotice(
      `"${turn.provider.name}" cannot reopen this conversation, so it is told the earlier prompts and replies.`,
    );
  return { id, retold };
}
