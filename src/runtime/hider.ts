// Replaces a run's named secrets before anything is stored.
import { join } from 'node:path';
import type { Json } from '../expression/types.ts';
import { RunSecrets } from './run-secrets.ts';
import { maskBytes, maskValue, spansOf, unfinishedTail } from './secrets.ts';

/** Below the run's other fingerprints, so that a fork takes these with them. */
const NAMED = join('masks', 'named');

/** The fingerprints of the named secrets that a run's nodes have been given, by any process. */
export function namedSecretsOf(runFolder: string): RunSecrets {
  return new RunSecrets(runFolder, [], NAMED);
}

export class Hider {
  private readonly named: RunSecrets;
  /** Those that readers mask, where a node has written a secret to a file. */
  private readonly shown: RunSecrets;

  constructor(runFolder: string, shown: RunSecrets) {
    this.named = namedSecretsOf(runFolder);
    this.shown = shown;
  }

  /** With `isGiven`, a node gets it and may leave it in a file, so other processes must be able to recognize it. */
  add(secret: string, isGiven: boolean): void {
    const value = secret.trim();
    for (const spelling of value ? new Set([value, JSON.stringify(value).slice(1, -1)]) : [])
      for (const secrets of [this.named, this.shown]) secrets.add(spelling, isGiven);
  }

  refresh(): void {
    this.named.refresh();
  }

  hide<Data extends Json | undefined>(data: Data): Data {
    return data === undefined ? data : (maskValue(data, this.named.toMaskIn(data)) as Data);
  }

  /** For one stream. It holds back an end that may be the start of a secret, until the call with no chunk. */
  filter(): (chunk?: Buffer) => Buffer {
    let held: Buffer = Buffer.alloc(0);
    return (chunk) => {
      const bytes = chunk ? Buffer.concat([held, chunk]) : held;
      const secrets = this.named.toMaskIn(bytes);
      // Of a secret that only another process has seen, nothing but the length is known.
      const doubtful = chunk ? Math.max(unfinishedTail(bytes, secrets), this.named.longestUnknown) : 0;
      let cut = Math.max(0, bytes.length - doubtful);
      for (const [start, end] of spansOf(bytes, secrets).sort(([a], [b]) => b - a))
        if (start < cut && end > cut) cut = start;
      held = bytes.subarray(cut);
      return maskBytes(bytes, secrets, [0, cut]);
    };
  }
}
