// Loading a workflow for its triggers, and what must hold of it before they may fire.
import { programOf } from '../app/admit.ts';
import type { Core } from '../app/core.ts';
import { loadStored } from '../app/stored-program.ts';
import { Refusal } from '../errors/refusal.ts';
import { usesOf } from '../workflow/confinement.ts';
import { loadWorkflow } from '../workflow/load.ts';
import type { AgentLimits } from '../workflow/model.ts';
import type { LoadContext, Loaded, Source } from '../workflow/source.ts';
import { isTiming } from '../workflow/triggers/types.ts';
import { agentLimitsOf } from '../workflow/units.ts';
import { rereadSource } from '../workspace/catalog.ts';
import { readConfig } from '../workspace/config.ts';
import { digestOf } from '../workspace/files.ts';
import { loadContext } from '../workspace/load-context.ts';
import { NamedFiles } from '../workspace/named-files.ts';
import type { Place } from '../workspace/types.ts';
import type { Address, EnabledWorkflow, Spec } from './tables.ts';

/** The same back end, seen from a trigger's project. */
export function coreAt(core: Core, { project, copy }: { project: string; copy?: string }): Core {
  return { ...core, place: { ...core.place, project, cwd: project, copy } };
}

export function specsOf(loaded: Loaded): Spec[] {
  return loaded.triggers.map((trigger) => ({ ...trigger, declared: programOf(loaded).root.inputs }));
}

/** Loads the files as they are now. */
export async function loadNow(
  place: Place,
  source: Source,
): Promise<{ loaded: Loaded; files: NamedFiles; fingerprint: string }> {
  const files = new NamedFiles(loadContext(place));
  const loaded = await loadWorkflow(source, files.context);
  const { root, named } = loaded.definition;
  return { loaded, files, fingerprint: digestOf(JSON.stringify([root, named, [...files.texts]])) };
}

export async function currentSource(place: Place, { definition }: EnabledWorkflow): Promise<Source> {
  const source = await rereadSource(place, definition.root);
  if (source) return source;
  throw new Refusal('not-found', `${definition.root.file} is gone. Bring it back, or disable the workflow.`);
}

function hasTools({ allowedTools, mcp, skills, agents }: AgentLimits): boolean {
  return allowedTools?.length !== 0 || [mcp, skills, agents].some((brings) => brings !== undefined);
}

/** Refuses a workflow whose triggers may not fire. */
export async function checkUnattended(
  place: Place,
  loaded: Loaded,
  { workflow }: Partial<Address> = {},
): Promise<void> {
  const program = programOf(loaded);
  const { name, status, file } = program.root;
  if (workflow !== undefined && name !== workflow)
    throw new Refusal('usage', `${file} is now named "${name}". Disable "${workflow}", and enable "${name}".`);
  if (status === 'draft')
    throw new Refusal('forbidden', `"${name}" is a draft. Review it, then run: tramline publish ${name}`);
  const open = loaded.triggers.find(({ on }) => !isTiming(on));
  if (!open) return;
  const exposed = [...usesOf(program, (await readConfig(place)).floor)].filter((use) => {
    const limits = agentLimitsOf(use.unit);
    const said = [use.unit.sandbox, use.workflow.sandbox, use.caller?.[0].sandbox, program.root.sandbox];
    return limits && hasTools(limits) && !use.confinement.sandbox && said.every((one) => one === undefined);
  });
  const diagnostics = exposed.map(({ unit }) => {
    const message = `"${unit.id}" has tools, and the ${open.on.kind} "${open.name}" brings it text that strangers wrote. Add "sandbox: true", or "sandbox: false" to accept the risk.`;
    return loaded.locate({ ...unit.site, severity: 'error', code: 'unsandboxed-trigger', message });
  });
  if (diagnostics.length > 0)
    throw new Refusal('invalid', `"${name}" has an agent with tools that says nothing about "sandbox".`, diagnostics);
}

/** What a triggered run is made from: the stored copy, or with `--follow` the files as they are. */
export async function loadEnabled(place: Place, enabled: EnabledWorkflow, files: LoadContext): Promise<Loaded> {
  const loaded = enabled.follow
    ? await loadWorkflow(await currentSource(place, enabled), files)
    : await loadStored(enabled.definition, files);
  await checkUnattended(place, loaded, enabled);
  return loaded;
}
