// Puts a turn in its node's sandbox, with what its provider needs there.
import { mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { which } from '../../process/which.ts';
import type { Environment } from '../../workspace/types.ts';
import { text } from '../json.ts';
import { allowsTool } from '../permissions/rules.ts';
import { programOf } from '../providers/find.ts';
import { needsOf, type ProviderNeeds } from '../providers/needs.ts';
import type { OpenSandbox } from '../types.ts';
import type { Turn } from './types.ts';

const CREDENTIAL = /KEY|TOKEN(?!S)|SECRET|PASSW|CREDENTIAL/;

function variablesOf({ keys, settings, env: set }: ProviderNeeds, env: Environment): Environment {
  const isGiven = (name: string): boolean => keys.includes(name) || (!CREDENTIAL.test(name) && !!settings?.test(name));
  return { ...Object.fromEntries(Object.entries(env).filter(([name]) => isGiven(name))), ...set };
}

/** `folder` holds the files that Tramline writes for the turn. The caller closes the turn's `sandbox`. */
export async function enclose(turn: Turn, open: OpenSandbox, folder: string): Promise<Turn> {
  const { provider, context, model, cwd } = turn;
  // A database cannot have a secret taken out of it. Without one, Tramline retells the conversation.
  const kept = turn.hide ? undefined : join(turn.scratchDir, `${provider.type}-conversations`);
  const needs = needsOf(provider, { env: context.env, model, cwd, kept, session: text(turn.session?.id) });
  const helper = provider.type === 'pi' ? which(context.env.PI_ACP_PI_COMMAND ?? 'pi', context.env) : undefined;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const sandbox = await open({
    cwd,
    programs: [programOf(provider, context), helper].filter((path) => path !== undefined),
    // The operator's arguments may name a script or a settings file.
    read: [folder, ...(needs.read ?? []), ...(provider.config.args ?? []).filter(isAbsolute)],
    network: needs.hosts,
    agentFolders: needs.folders,
    ignoreFile: needs.ignoreFile,
    // Codex's own sandbox, which is what keeps it from writing, cannot start inside this one.
    isReadOnly: provider.type === 'codex' && !allowsTool(turn.grant, 'Write'),
  });
  if (needs.folders?.some((one) => one.kept)) turn.report.cannotBeTakenOver = true;
  return { ...turn, env: { ...variablesOf(needs, context.env), ...turn.env }, sandbox };
}
