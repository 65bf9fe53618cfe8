// What the performers are given on a worker: the run as it was launched, under this machine's floor.

import { join } from 'node:path';
import { preflight, programOf } from '../../app/admit.ts';
import { loadStored } from '../../app/stored-program.ts';
import { fetchBundles } from '../../changes/bundles.ts';
import type { Effect } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { Refusal } from '../../errors/refusal.ts';
import { RunContext } from '../../runtime/context.ts';
import { answerName } from '../../runtime/performers/scripted.ts';
import { RunSecrets } from '../../runtime/run-secrets.ts';
import { secretsIn } from '../../runtime/secrets.ts';
import type { Program } from '../../workflow/model.ts';
import { readConfig } from '../../workspace/config.ts';
import { digestOf } from '../../workspace/files.ts';
import { mergeFloors } from '../../workspace/floor.ts';
import { loadContext } from '../../workspace/load-context.ts';
import type { Place } from '../../workspace/types.ts';
import type { Launch } from '../protocol.ts';
import type { Manifest, SharedFolder } from '../shared/folder.ts';
import { Log } from '../shared/log.ts';
import { sharedMemory } from '../shared/memory.ts';
import { resourceFinder } from '../shared/resources.ts';
import type { Checkout } from './checkouts.ts';

const KEPT = 256;

interface Known {
  manifest: Manifest;
  program?: Program;
}

export class Contexts {
  private readonly shared: SharedFolder;
  private readonly place: Place;
  private readonly known = new Map<string, Known>();

  constructor(shared: SharedFolder, place: Place) {
    this.shared = shared;
    this.place = place;
  }

  secretsOf(run: string): RunSecrets {
    return new RunSecrets(this.shared.run(run), secretsIn(this.place.env));
  }

  recall(launch: Launch): Known {
    const key = `${launch.run} ${launch.manifest}`;
    const known = this.known.get(key) ?? { manifest: this.shared.manifest(launch) };
    this.known.delete(key);
    this.known.set(key, known);
    if (this.known.size > KEPT) this.known.delete(this.known.keys().next().value ?? '');
    return known;
  }

  /** The first use of a run here refuses it if this worker lacks a program, or cannot enforce a limit. */
  async of(launch: Launch, checkout: Checkout, effect: Effect): Promise<RunContext> {
    const known = this.recall(launch);
    const { manifest } = known;
    const folder = this.shared.run(launch.run);
    const project = join(checkout.tree.path, manifest.repository?.project ?? '');
    const place = { ...this.place, project, cwd: project };
    const config = await readConfig(place);
    const floor = mergeFloors(this.shared.floorOf(launch.run, manifest.setup.floor), config.floor);
    const setup = { ...manifest.setup, cwd: project, floor };
    const findResource = resourceFinder(manifest.resources, { run: folder, checkout: checkout.tree.path });
    if (!known.program) {
      const loaded = await loadStored(manifest.definition, { ...loadContext(place), findResource });
      await preflight(place, loaded, config, setup).catch((error: unknown) => {
        if (!(error instanceof Refusal)) throw error;
        const errors = error.diagnostics.filter(({ severity }) => severity === 'error').map(({ message }) => message);
        throw new Failure(`The workflow cannot run on its worker. ${errors.join(' ')}`, 'fatal');
      });
      known.program = programOf(loaded);
    }
    const context = new RunContext({ id: launch.run, folder, setup }, place, known.program, config);
    const stateDir = this.shared.stateDir(manifest);
    Object.assign(context, { findResource, stateDir, groupsFile: join(checkout.folder, 'groups') });
    context.events = () => this.shared.events(launch.run);
    const { apart, tree } = checkout;
    context.exchange = { apart, worktrees: tree.worktrees, fetch: (repository) => fetchBundles(repository, folder) };
    if (effect.type === 'recall' || effect.type === 'writeback')
      context.memory = sharedMemory(place.home, this.shared, manifest.stateKey);
    // Every worker takes its scripted replies from the same lists.
    const list =
      effect.type === 'turn' && setup.answers ? answerName(setup.answers, [effect.key.node, effect.name]) : undefined;
    if (list !== undefined)
      context.answerPlaces.set(list, new Log(join(folder, 'answers', digestOf(list))).append(effect.key) - 1);
    return context;
  }
}
