// The top-level keys that graphs and flows share.

import { isContainer } from '../expression/evaluate.ts';
import { type Fields, present } from './fields.ts';
import { hashOf } from './hash.ts';
import { bindInputs } from './inputs.ts';
import { readOutage } from './limits.ts';
import type { Flow, Graph, InputDeclaration } from './model.ts';
import { HEADER, INPUT } from './shared-keys.ts';
import type { Source } from './source.ts';

export type Header = Omit<Pick<Graph, keyof Graph & keyof Flow>, 'shape'>;

const DEFAULT_MAX_AGENT_TURNS = 1000;

function readInput(inputs: Fields, name: string): InputDeclaration {
  const fields = inputs.map(name);
  if (!fields) return { required: false };
  const declaration: InputDeclaration = present({
    required: INPUT.required.read(fields) ?? false,
    default: INPUT.default.read(fields),
    description: INPUT.description.read(fields),
    type: INPUT.type.read(fields),
    enum: INPUT.enum.read(fields),
  });
  // YAML reads `default: 3` as a number, whatever the type says.
  if (declaration.type === 'string' && !isContainer(declaration.default ?? {})) {
    declaration.default = String(declaration.default);
  }
  const [problem] = bindInputs({ [name]: { ...declaration, required: false } }, {}).problems;
  if (problem) fields.error('default', 'invalid-value', `${problem} Change its default.`);
  fields.finish();
  return declaration;
}

function readWorktree(top: Fields, byDefault: Header['worktree']['enabled']): Header['worktree'] {
  const { enabled = byDefault, ...rest } = HEADER.worktree.read(top) ?? {};
  return present({ enabled, ...rest });
}

/** Reads them from the document's own map. The caller reads its shape's keys, and then calls `finish`. */
export function readHeader(top: Fields, { file, dialect }: Source): Header {
  const name = HEADER.name.read(top);
  if (name === 'runs') top.error('name', 'reserved-name', 'The workflow name "runs" is reserved. Choose another.');
  HEADER.$schema.read(top);
  HEADER.dialect.read(top);
  const mutates = HEADER.mutates_checkout.read(top);
  return present({
    name,
    description: HEADER.description.read(top) ?? '',
    file,
    dialect,
    hash: hashOf(top.data),
    status: HEADER.status.read(top) ?? 'published',
    tags: HEADER.tags.read(top) ?? [],
    inputs: HEADER.inputs.read(top)?.each(readInput),
    provider: HEADER.provider.read(top),
    model: HEADER.model.read(top),
    effort: HEADER.effort.read(top),
    ...readOutage(top),
    lenientLimits: dialect !== 'native',
    maxCostUsd: HEADER.max_cost_usd.read(top) ?? HEADER.maxBudgetUsd.read(top),
    maxAgentTurns: HEADER.max_agent_turns.read(top) ?? DEFAULT_MAX_AGENT_TURNS,
    worktree: readWorktree(top, dialect === 'archon' ? 'if-repository' : false),
    checkpoints: HEADER.checkpoints.read(top),
    requiresProject: HEADER.requiresProject.read(top) ?? false,
    locking: HEADER.locking.read(top) ?? (mutates ? 'exclusive' : undefined),
    snapshot: HEADER.snapshot.read(top),
    sandbox: HEADER.sandbox.read(top),
    errexit: HEADER.errexit.read(top),
  });
}
