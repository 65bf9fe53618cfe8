import type { Tramline } from '../../app/api.ts';
import { type Core, coreOver } from '../../app/core.ts';
import { tramlineOver } from '../../app/open.ts';
import { prepareHome } from '../../workspace/home.ts';
import { findPlace } from '../../workspace/place.ts';
import type { Environment } from '../../workspace/types.ts';
import { clusterSettings } from '../settings.ts';
import { TemporalBackend } from './backend.ts';

/** The application API over a cluster's runs. Workflows are still this project's. */
export async function openOnCluster(
  cwd: string,
  flags: Record<string, unknown>,
  env: Environment = process.env,
): Promise<Tramline> {
  const place = findPlace(cwd, { ...env });
  prepareHome(place);
  const backend = new TemporalBackend(place, clusterSettings(flags, place));
  await backend.cluster();
  const opened = coreOver(backend, place);
  const core = (): Core => {
    backend.mirror.discover();
    return opened;
  };
  return tramlineOver(place, core, () => backend.close());
}
