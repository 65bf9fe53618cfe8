import type { JsonObject } from '../expression/types.ts';
import type { DecisionBranch, ShellSettings } from '../workflow/model.ts';

/** What an agent's reply or a host agent's result must be. */
export type Expectation =
  /** With a `signal`, only the reply that gives it is checked against the schema. */
  | { kind: 'text'; schema?: JsonObject; signal?: string }
  | { kind: 'instruction' | 'review'; schema?: JsonObject }
  | { kind: 'decision'; schema?: JsonObject; branches: DecisionBranch[]; allowSummaryFallback: boolean }
  | ShellExpectation;

export interface ShellExpectation {
  kind: 'shell';
  settings: ShellSettings;
  /** The file that takes the command's output. */
  capture?: string;
}

export type AgentExpectation = Exclude<Expectation, ShellExpectation>;
