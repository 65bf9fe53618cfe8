import type { Step } from '../model.ts';
import type { Outline } from './outline.ts';
import type { Templates } from './templates.ts';

export interface Reading {
  outline: Outline;
  templates: Templates;
  /** The flow's own. */
  defaults: { model?: string; provider?: string };
  /** The folders that were searched for an instruction file that is missing. */
  findInstructions(id: string): string[] | undefined;
}

/** What a step's type and config give. */
export type Settings<Kind = Step> = Kind extends Step
  ? Omit<Kind, 'id' | 'name' | 'site' | 'digest' | 'transitions'>
  : never;
