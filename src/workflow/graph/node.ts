// The keys that every node has. Each kind's own are read in kinds/.

import { isObject } from '../../expression/evaluate.ts';
import type { JsonObject, Template } from '../../expression/types.ts';
import { ON_KEY, present } from '../fields.ts';
import { hashOf } from '../hash.ts';
import { textKey } from '../key.ts';
import { AGENT_RETRY, readRetry } from '../limits.ts';
import { type MemoryReading, readMemory } from '../memory.ts';
import type { GraphNode } from '../model.ts';
import { NODE_TRAITS } from '../traits.ts';
import { KINDS, NODE } from './keys.ts';
import { readPrompt } from './kinds/agent.ts';
import { readApply, worktreeOf } from './kinds/apply.ts';
import { readChild } from './kinds/child.ts';
import { defaultsTaken, readGroup } from './kinds/group.ts';
import { readLoop } from './kinds/loop.ts';
import { readBash, readScript } from './kinds/process.ts';
import { readApproval, readCancel } from './kinds/stops.ts';
import { readAskNode, readWaitNode } from './kinds/wait.ts';
import { ELSEWHERE, NODE_LEFTOVERS } from './leftovers.ts';
import { type Inherited, type Reading, readTemplate, textContextOf } from './reading.ts';
import { compileText } from './references.ts';
import { compileWhen } from './when.ts';

const PROCESS_TIMEOUT_MS = 10 * 60_000;

type Common = Omit<Pick<GraphNode, keyof GraphNode>, 'kind'>;

/** A loop group's members have digests of their own. */
function digestOf(reading: Reading): string {
  const { draft, inherited } = reading;
  const defaults = defaultsTaken(reading);
  const data: JsonObject = defaults ? { ...draft.fields.data, defaults } : draft.fields.data;
  const own: JsonObject = isObject(data.loop_group)
    ? { ...data, loop_group: { ...data.loop_group, nodes: null } }
    : data;
  return hashOf(inherited.digest === undefined ? own : [inherited.digest, own]);
}

function readSurroundings(reading: Reading): Pick<Common, 'cwd' | 'env'> {
  const { draft, inherited } = reading;
  const env = NODE.env.read(draft.fields)?.each((variables, name): Template | undefined => {
    if (/^[A-Za-z_]\w*$/.test(name)) return readTemplate(reading, variables, textKey(name)) ?? [];
    return variables.error(
      name,
      'invalid-value',
      `"${name}" cannot name a variable. Use letters, digits and _.`,
      ON_KEY,
    );
  });
  return {
    cwd: readTemplate(reading, draft.fields, NODE.cwd) ?? inherited.cwd,
    env: env ? { ...inherited.env, ...env } : inherited.env,
  };
}

function readRepetition({
  draft,
  inherited,
}: Reading): Pick<Common, 'irreversible' | 'alwaysRun' | 'retry' | 'timeoutMs'> {
  const { fields } = draft;
  const { performer, takes, acts } = NODE_TRAITS[draft.kind];
  const irreversible = NODE.irreversible.read(fields) || (acts && inherited.irreversible) || undefined;
  const alwaysRun = NODE.always_run.read(fields) || inherited.alwaysRun || undefined;
  const retry = takes.includes('retry')
    ? readRetry(fields, performer === 'agent' && !irreversible ? AGENT_RETRY : undefined)
    : undefined;
  for (const key of irreversible ? [retry && 'retry', alwaysRun && 'always_run'] : []) {
    if (!key) continue;
    const message = `"${draft.localId}" is irreversible, so it starts at most once and cannot have "${key}". Remove one of them.`;
    fields.error(key, 'repeated-irreversible', message, ON_KEY);
  }
  const byDefault = performer === 'process' ? PROCESS_TIMEOUT_MS : undefined;
  const timeoutMs = takes.includes('timeout') ? (NODE.timeout.read(fields) ?? byDefault) : undefined;
  return { irreversible, alwaysRun, retry, timeoutMs };
}

function memoryReading(reading: Reading): MemoryReading {
  return {
    compile: (fields, key, text, afterwards) =>
      compileText(text, textContextOf({ ...reading, afterwards }, fields, key)),
    recallsPending: reading.draft.file.frontEnd.recallsPending,
  };
}

function readCommon(reading: Reading): Common {
  const { draft, inherited } = reading;
  const { id, localId, parent, dependsOn, fields, kind } = draft;
  const when = NODE.when.read(fields);
  NODE.description.read(fields);
  return present({
    id,
    localId,
    site: fields.site,
    digest: digestOf(reading),
    parent,
    dependsOn,
    triggerRule: NODE.trigger_rule.read(fields) ?? 'all_success',
    when: when === undefined ? undefined : compileWhen(when, textContextOf(reading, fields, 'when')),
    ...readRepetition(reading),
    outputSchema: draft.outputSchema,
    worktree: worktreeOf(draft),
    readOnly: NODE.mutates_checkout.read(fields) === false || undefined,
    memory: readMemory(memoryReading(reading), fields),
    sandbox: NODE.sandbox.read(fields),
    secrets: NODE.secrets.read(fields),
    ...(NODE_TRAITS[kind].takes.includes('surroundings') && readSurroundings(reading)),
    inputs: inherited.inputs,
  });
}

function readKind(reading: Reading, common: Common, handDown: (inherited: Inherited) => void): GraphNode {
  const { kind } = reading.draft;
  switch (kind) {
    case 'prompt':
    case 'command':
      return { kind, ...common, ...readPrompt(reading) };
    case 'loop':
      return { kind, ...common, ...readLoop(reading) };
    case 'bash':
      return { kind, ...common, ...readBash(reading) };
    case 'script':
      return { kind, ...common, ...readScript(reading) };
    case 'approval':
      return { kind, ...common, ...readApproval(reading) };
    case 'apply':
      return { kind, ...common, ...readApply(reading) };
    case 'ask':
      return { kind, ...common, ...readAskNode(reading) };
    case 'wait':
      return { kind, ...common, ...readWaitNode(reading) };
    case 'cancel':
      return { kind, ...common, ...readCancel(reading) };
    case 'workflow':
      return { kind, ...common, ...readChild(reading) };
    case 'include':
    case 'loop_group': {
      const { group, handed } = readGroup(reading);
      // A group does nothing itself, so it is its members that are irreversible.
      const { irreversible, ...rest } = common;
      handDown({
        ...handed,
        irreversible,
        digest: rest.digest,
        cwd: rest.cwd,
        env: rest.env,
        alwaysRun: rest.alwaysRun,
      });
      return { kind, ...rest, ...group };
    }
  }
}

/** Compiles one node. A group calls `handDown` with what its members inherit. */
export function compileNode(reading: Reading, handDown: (inherited: Inherited) => void): GraphNode | undefined {
  const { fields, kindless } = reading.draft;
  const common = readCommon(reading);
  const node = kindless ? undefined : readKind(reading, common, handDown);
  // With no kind, any known key may be right, and an unknown one may be the kind misspelt.
  for (const key of kindless ? [...KINDS, ...ELSEWHERE.keys()] : []) fields.raw(key);
  fields.finish(NODE_LEFTOVERS);
  return node;
}
