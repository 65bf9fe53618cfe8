// What `takeTurn` and a provider's driver say to each other.
import type { Json, JsonObject } from '../../expression/types.ts';
import type { Sandbox } from '../../sandbox/types.ts';
import { count, fields } from '../json.ts';
import type { Grant } from '../permissions/rules.ts';
import type { McpServer } from '../plan/mcp-file.ts';
import type { Provider } from '../providers/find.ts';
import type { ErrorClass, Outage, TurnRequest, Usage } from '../types.ts';
import type { Activity } from './activity.ts';

/** Filled in as the turn goes, so that a turn that fails still accounts for what it used. */
export interface Report {
  text: string;
  model: string | null;
  usage: Usage;
  /** Set it as soon as there is something to continue: a turn that fails goes on from it at its next attempt. */
  session?: JsonObject;
  /** The agent's own id for the conversation. */
  sessionId?: string;
  /** The conversation is not among the user's own. */
  cannotBeTakenOver?: true;
}

export interface Turn extends Omit<TurnRequest, 'defaults' | 'session' | 'unfinished'> {
  provider: Provider;
  model: string | null;
  effort?: string;
  grant: Grant;
  servers: McpServer[];
  /** The `report.session` of the turn to continue. */
  session?: JsonObject;
  activity: Activity;
  report: Report;
  sandbox?: Sandbox;
  /** Writes a private file that is removed when the turn ends, and gives its path. */
  writeFile(name: string, content: string): string;
}

/** Resolves or rejects only once every process that it started has ended, and soon after `turn.signal` aborts. */
export type Driver = (turn: Turn) => Promise<void>;

export class TurnError extends Error {
  readonly class: ErrorClass;
  readonly outage?: Outage;

  /** A transient error means that the provider is down, unless `outage` says more. */
  constructor(errorClass: ErrorClass, message: string, outage?: Outage) {
    super(message);
    this.class = errorClass;
    this.outage = outage ?? (errorClass === 'transient' ? { kind: 'down' } : undefined);
  }
}

/** The conversation that the turn was to continue is not there, and nothing has been asked of the model. */
export class LostConversation extends TurnError {
  constructor(why: string) {
    super('other', `the conversation to continue cannot be read: ${why}`);
  }
}

export const CUT_OFF = "the reply was cut off at the model's token limit";

/** A provider that asks for a longer wait than this has a spent quota, and not a brief limit. */
export const LONGEST_RETRY_WAIT_MS = 60_000;

/** No retry outlasts a spent quota. `resetsAt` is in milliseconds since the epoch. */
export function quotaError(message: string, resetsAt?: number | null): TurnError {
  const reset = new Date(resetsAt ?? Number.NaN);
  const isKnown = !Number.isNaN(reset.getTime());
  const until = isKnown ? `its quota is spent until ${reset.toISOString()}: ` : '';
  return new TurnError('fatal', until + message, {
    kind: 'quota',
    ...(isKnown && { resetsAt: reset.getTime() }),
  });
}

/** The error for a request that the provider refused with this HTTP status. */
export function errorOfStatus(status: number | null | undefined, message: string): TurnError {
  return status === 402 ? quotaError(message) : new TurnError(classOfStatus(status), message);
}

export function classOfStatus(status: number | null | undefined): ErrorClass {
  if (status === 401 || status === 402 || status === 403) return 'fatal';
  return status === 408 || status === 429 || (status ?? 0) >= 500 ? 'transient' : 'other';
}

export function noUsage(): Usage {
  return { inputTokens: null, outputTokens: null, costUsd: null };
}

/** Adds what is known, and is null only if nothing is. */
export function sum(...values: unknown[]): number | null {
  const known = values.map(count).filter((value) => value !== null);
  return known.length > 0 ? known.reduce((total, value) => total + value) : null;
}

/** One turn's share of a running total. A total that has fallen was started again. */
export function usageSince(totals: Usage, earlier: Json | undefined): Usage {
  const share = (key: keyof Usage): number | null => {
    const [now, before] = [totals[key], count(fields(earlier)[key]) ?? 0];
    return now === null || now < before ? now : Number((now - before).toFixed(10));
  };
  return { inputTokens: share('inputTokens'), outputTokens: share('outputTokens'), costUsd: share('costUsd') };
}
