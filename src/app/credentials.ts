import { apply } from '../engine/apply.ts';
import { emptyRun } from '../engine/state.ts';
import { Refusal } from '../errors/refusal.ts';
import { absentCredentials, stillNeeded } from '../runtime/kept-environment.ts';
import type { StoredRun } from '../store/store.ts';
import { readConfig } from '../workspace/config.ts';
import { loadContext } from '../workspace/load-context.ts';
import { type Core, placeOf } from './core.ts';
import { compileStored } from './stored-program.ts';

/** Refuses to carry a run on in this process if a command that is still to come needs a credential which it lacks. */
export async function requireCredentialsHere(core: Core, run: StoredRun, advice: string): Promise<void> {
  const { backend, store } = core;
  // A run that a process or a worker is carrying goes on in that one's environment.
  const absent = backend.isLocal && !run.owner ? absentCredentials(run.setup.kept, core.place.env) : [];
  if (absent.length === 0) return;
  const place = placeOf(core, run);
  const state = emptyRun();
  for (const event of store.journal(run).events()) apply(state, event);
  const program = await compileStored(place, store.definition(run));
  const commands = { program, config: await readConfig(place), find: loadContext(place).findResource };
  const needed = stillNeeded(absent, commands, state).join(', ');
  if (!needed) return;
  throw new Refusal(
    'conflict',
    `The run ${run.id} was started with ${needed}, which a command that is still to come names and this process lacks. ` +
      `A credential is never stored. ${advice}`,
  );
}
