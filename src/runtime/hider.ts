// Replaces a run's named secrets before anything is stored.
import { existsSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../expression/types.ts';
import { RunSecrets } from './run-secrets.ts';
import { MASK, maskBytes, maskValue, spansOf, unfinishedTail } from './secrets.ts';

/** Below the run's other fingerprints, so that a fork takes these with them. */
const NAMED = join('masks', 'named');

const SHORTEST_LINE = 20;

/** The fingerprints of the named secrets that a run's nodes have been given, by any process. */
export function namedSecretsOf(runFolder: string): RunSecrets {
  return new RunSecrets(runFolder, [], NAMED);
}

export class Hider {
  private readonly named: RunSecrets;
  /** Those that readers mask, where a node has written a secret to a file. */
  private readonly shown: RunSecrets;
  /** An empty folder, which is there once any process has replaced a secret in this run. */
  private readonly mark: string;

  constructor(runFolder: string, shown: RunSecrets) {
    this.named = namedSecretsOf(runFolder);
    this.shown = shown;
    this.mark = join(runFolder, 'masks', 'replaced');
  }

  /** With `isGiven`, a node gets it and may leave it in a file, so other processes must be able to recognize it. */
  add(secret: string, isGiven: boolean): void {
    const value = secret.trim();
    // A diff or a log puts something before each line of a key that has several.
    const lines = value.split(/\s*\n\s*/).filter((line) => line.length >= SHORTEST_LINE);
    for (const spelling of value ? new Set([value, JSON.stringify(value).slice(1, -1), ...lines]) : [])
      for (const secrets of [this.named, this.shown]) secrets.add(spelling, isGiven);
  }

  refresh(): void {
    this.named.refresh();
  }

  hide<Data extends Json | undefined>(data: Data): Data {
    const hidden = data === undefined ? data : (maskValue(data, this.named.toMaskIn(data)) as Data);
    if (!isDeepStrictEqual(hidden, data)) this.leaveMark();
    return hidden;
  }

  private leaveMark(): void {
    try {
      mkdirSync(this.mark, { recursive: true, mode: 0o700 });
    } catch {
      // A full disk is reported by whatever stores the text, and the secret is replaced either way.
    }
  }

  /** Whether stored text may have held a secret. Programs such as make print the same stars, so it cannot be certain. */
  mayHaveHidden(text: string): boolean {
    return text.includes(MASK) && existsSync(this.mark);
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
      const spans = spansOf(bytes, secrets).sort(([a], [b]) => b - a);
      if (spans.length > 0) this.leaveMark();
      for (const [start, end] of spans) if (start < cut && end > cut) cut = start;
      held = bytes.subarray(cut);
      return maskBytes(bytes, secrets, [0, cut]);
    };
  }
}
