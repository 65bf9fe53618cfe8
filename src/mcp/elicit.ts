// Asks the person at a gate directly, where the client can, so that the model never carries the answer.

import {
  type ClientCapabilities,
  type ElicitRequestFormParams,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Runs } from '../app/api.ts';
import { Refusal } from '../errors/refusal.ts';
import { briefingLines, rejectionEffect } from '../record/briefing.ts';
import type { WaitingGate } from '../record/record.ts';
import { until } from './state.ts';

const PERSON_TIMEOUT_MS = 60 * 60 * 1000;

interface Reply {
  action: string;
  content?: Record<string, unknown>;
}

type Form = ElicitRequestFormParams['requestedSchema'];

function formOf({ options = [], multiple }: WaitingGate): Form {
  if (options.length === 0)
    return { type: 'object', properties: { summary: { type: 'string', title: 'Answer' } }, required: ['summary'] };
  // A plain `enum` is the one form of a choice that clients of every age can show.
  const ids = options.map(({ id }) => id);
  const choose: Form['properties'][string] = multiple
    ? { type: 'array', title: 'Choices', minItems: 1, items: { type: 'string', enum: ids } }
    : { type: 'string', title: 'Choice', enum: ids, enumNames: options.map(({ label }) => label) };
  return {
    type: 'object',
    properties: { choose, summary: { type: 'string', title: 'Message' } },
    required: ['choose'],
  };
}

function question(gate: WaitingGate): ElicitRequestFormParams {
  if (gate.options) {
    const labels = gate.options.flatMap(({ id, label }) => (gate.multiple && label !== id ? `${id}: ${label}` : []));
    return { message: [gate.message, labels.join('\n')].filter(Boolean).join('\n\n'), requestedSchema: formOf(gate) };
  }
  return {
    message: [gate.message, briefingLines(gate).join('\n')].filter(Boolean).join('\n\n'),
    requestedSchema: {
      type: 'object',
      properties: {
        approved: {
          type: 'boolean',
          title: 'Approve',
          description: `Yes goes on. No ${rejectionEffect(gate) ?? 'rejects'}.`,
        },
        summary: { type: 'string', title: 'Message' },
      },
      required: ['approved'],
    },
  };
}

/** One connection's questions. */
export class Elicitor {
  private readonly server: Server;
  private readonly runs: Runs;
  private readonly showing = new Map<string, Promise<boolean>>();

  constructor(server: Server, runs: Runs) {
    this.server = server;
    this.runs = runs;
  }

  canAsk(context: ServerContext): boolean {
    const envelope: Record<string, ClientCapabilities | undefined> = { ...context.mcpReq.envelope };
    const declared = envelope['io.modelcontextprotocol/clientCapabilities'];
    const elicitation = (declared ?? this.server.getClientCapabilities())?.elicitation;
    return elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);
  }

  /** A client with nobody at it declines by itself, so only an explicit yes, no, choice or text is an answer. */
  private async take(run: string, ticket: string, { action, content }: Reply): Promise<boolean> {
    if (action !== 'accept' || !content) return false;
    const gate = (await this.runs.progress(run)).waiting.find((open) => open.ticket === ticket);
    if (!gate) return true;
    const approved = typeof content.approved === 'boolean' && !gate.options ? content.approved : undefined;
    const choose = [content.choose ?? []].flat().map(String);
    const message = typeof content.summary === 'string' ? content.summary : undefined;
    const isGiven = !gate.options
      ? approved !== undefined
      : gate.options.length > 0
        ? choose.length > 0
        : message?.trim();
    if (!isGiven) return false;
    try {
      await this.runs.answer(run, { ticket, approved, choose, message, via: 'elicitation' });
    } catch (error) {
      // It was answered elsewhere while the question was showing.
      if (!(error instanceof Refusal && error.kind === 'conflict')) throw error;
      return (await this.runs.progress(run)).waiting.every((gate) => gate.ticket !== ticket);
    }
    return true;
  }

  /** Before 2026 a server sends the question. It stays up past the deadline, and its answer counts whenever it comes. */
  async ask(run: string, gate: WaitingGate, deadline: number): Promise<'answered' | 'dismissed' | 'showing'> {
    const key = `${run} ${gate.ticket}`;
    const answered =
      this.showing.get(key) ??
      this.server
        .elicitInput(question(gate), { timeout: PERSON_TIMEOUT_MS })
        .then((reply) => this.take(run, gate.ticket, reply))
        .catch(() => false)
        .finally(() => this.showing.delete(key));
    this.showing.set(key, answered);
    const outcome = await until(deadline, answered);
    if (outcome === undefined) return 'showing';
    return outcome ? 'answered' : 'dismissed';
  }

  /** From 2026 the question is the call's result, and the client repeats the call with the answer. */
  askByResult(run: string, gate: WaitingGate): InputRequiredResult {
    const inputRequests = { gate: inputRequired.elicit(question(gate)) };
    return inputRequired({ inputRequests, requestState: `${run} ${gate.ticket}` });
  }

  /** If the call is such a repeat: its run, and a function that takes its answer and says whether it had one. */
  repeatOf(context: ServerContext): { run: string; take(): Promise<boolean> } | undefined {
    const [, run, ticket] = /^(\S+) (.+)$/s.exec(String(context.mcpReq.requestState() ?? '')) ?? [];
    if (!run || !ticket) return undefined;
    const reply = inputResponse(context.mcpReq.inputResponses, 'gate');
    return { run, take: async () => reply.kind === 'elicit' && this.take(run, ticket, reply) };
  }
}
