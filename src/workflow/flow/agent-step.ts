// The config that instruction, decision and review steps share.

import { present } from '../fields.ts';
import { AGENT_RETRY, readLimits, readRetry, withMarkers } from '../limits.ts';
import type { InstructionStep, Isolation } from '../model.ts';
import { didYouMean } from '../suggest.ts';
import { STEP_TRAITS } from '../traits.ts';
import { AGENT_STEP } from './keys.ts';
import type { Head } from './outline.ts';
import type { Reading, Settings } from './reading.ts';

export function readAgentStep(
  head: Head,
  reading: Reading,
  isolation: Isolation,
): Omit<Settings<InstructionStep>, 'type'> {
  const { config } = head;
  return present({
    prompt: reading.templates.text(config, 'prompt', AGENT_STEP.prompt.read(config)),
    isolation: AGENT_STEP.isolation.read(config) ?? isolation,
    instructionFiles: readInstructionFiles(head, reading),
    limits: withMarkers(readLimits(config), reading.defaults, (text, key) => reading.templates.text(config, key, text)),
    continues: readContinues(head, reading),
    outputSchema: [AGENT_STEP.output_schema.read(config), AGENT_STEP.output_format.read(config)].find(Boolean),
    timeoutMs: AGENT_STEP.timeout.read(config),
    retry: readRetry(config, AGENT_RETRY),
  });
}

function readInstructionFiles({ config }: Head, { findInstructions }: Reading): string[] {
  const ids = AGENT_STEP.instructionFileIds.read(config) ?? [];
  for (const [index, id] of ids.entries()) {
    const searched = findInstructions(id);
    if (!searched) continue;
    const message = `There is no instruction file "${id}.md". Put it in one of: ${searched.join(', ')}.`;
    config.warn(['instructionFileIds', index], 'missing-file', message, { blocksRun: true });
  }
  return ids;
}

function readContinues({ config }: Head, { outline }: Reading): InstructionStep['continues'] {
  const context = AGENT_STEP.context.read(config);
  if (typeof context !== 'object') return context && (context === 'shared' ? 'latest' : []);
  const where = ['context', 'resume'];
  const target = outline.byId.get(outline.steps.get(context.resume) ?? '');
  if (!target) {
    const hint = didYouMean(context.resume, outline.steps.keys());
    return config.error(where, 'unknown-step', `There is no step "${context.resume}" to continue.${hint}`);
  }
  if (target.type && STEP_TRAITS[target.type].performer !== 'agent') {
    const message = `"${target.id}" has no conversation to continue. Name an instruction, decision or review step.`;
    return config.error(where, 'invalid-value', message);
  }
  return [target.id];
}
