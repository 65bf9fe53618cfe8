// The catalog for a host agent: as the list that it reads, and as prompts, which clients show as slash commands.

import type { GetPromptResult, Prompt } from '@modelcontextprotocol/server';
import type { Tramline, WorkflowDetail, WorkflowSummary } from '../app/api.ts';
import { Refusal } from '../errors/refusal.ts';
import { writeJson } from '../expression/json.ts';

/** Inputs take a compile to find, so a longer catalog goes without; a start that lacks one names it. */
const MOST_DESCRIBED = 100;

const THEN = 'then do what each reply says until the run has ended.';

type Described = Pick<WorkflowSummary, 'name' | 'description' | 'shape' | 'scope' | 'status' | 'problem'> & {
  inputs?: NonNullable<WorkflowDetail['inputs']>;
};

export async function describeCatalog({ workflows }: Tramline): Promise<Described[]> {
  const all = await workflows.list();
  const described: Described[] = [];
  for (const { name, description, shape, scope, status, problem, file, dialect } of all) {
    const detail =
      problem || all.length > MOST_DESCRIBED
        ? undefined
        : await workflows.describe(file, { dialect }).catch(() => undefined);
    described.push({ name, description, shape, scope, status, problem, inputs: detail?.inputs ?? undefined });
  }
  return described;
}

export async function listPrompts(tramline: Tramline): Promise<Prompt[]> {
  const startable = (await describeCatalog(tramline)).filter(
    ({ status, problem }) => status === 'published' && !problem,
  );
  return startable.map(({ name, description, inputs = {} }) => ({
    name,
    description: description || `Run the workflow ${name}`,
    arguments: [
      ...Object.entries(inputs).map(([input, declared]) => ({
        name: input,
        description: declared.description,
        required: declared.required && declared.default === undefined,
      })),
      ...(Object.hasOwn(inputs, 'arguments')
        ? []
        : [{ name: 'arguments', description: 'Free text for the workflow', required: false }]),
    ],
  }));
}

/**
 * Claude Code gives each argument one word of what was typed after the command, and drops the rest. Only its model
 * sees the whole text, so the model is asked to fill in the call.
 */
function askToFillIn(name: string, inputs: WorkflowDetail['inputs']): string {
  const typed = "all that the user typed after the command's name (its command-args)";
  const how =
    Object.keys(inputs ?? {}).length === 0
      ? `As "arguments", give ${typed}, word for word.`
      : `Fill in "input" from ${typed}, word for word: a value may be many words long. Give any text that is left as "arguments". The inputs, in order: ${writeJson(inputs)}`;
  return `Call Tramline's ccw_start with the workflow ${JSON.stringify(name)}, ${THEN}\n${how}`;
}

export async function getPrompt(
  { workflows }: Tramline,
  name: string,
  given: Record<string, string> = {},
  client?: string,
): Promise<GetPromptResult> {
  const found = (await workflows.list()).find((one) => one.name === name && one.status === 'published');
  if (!found) throw new Refusal('not-found', `There is no published workflow "${name}". ccw_list has the names.`);
  const { inputs } = await workflows.describe(found.file, { dialect: found.dialect });
  const filled = Object.entries(given).filter(([, value]) => value !== '');
  const isInput = ([key]: [string, string]): boolean => key !== 'arguments' || Object.hasOwn(inputs ?? {}, key);
  const call = {
    workflow: name,
    input: Object.fromEntries(filled.filter(isInput)),
    arguments: filled.find((entry) => !isInput(entry))?.[1],
  };
  const text =
    client === 'claude-code' && filled.length > 0
      ? askToFillIn(name, inputs)
      : `Call Tramline's ccw_start with ${JSON.stringify(call)}, ${THEN}`;
  return { messages: [{ role: 'user', content: { type: 'text', text } }] };
}
