import { join } from 'node:path';
import { typed, type Value } from '../engine/value.ts';
import { messageOf } from '../errors/refusal.ts';
import type { Json } from '../expression/types.ts';
import { RunSecrets } from '../runtime/run-secrets.ts';
import { mask, maskValue } from '../runtime/secrets.ts';
import type { StoredRun } from '../store/store.ts';
import { FileValues } from '../store/values.ts';
import type { Core } from './core.ts';

const SHOWN_LIMIT = 1024 * 1024;

export const iso = (at: number): string => new Date(at).toISOString();
export const isoOrNull = (at: number | undefined): string | null => (at === undefined ? null : iso(at));

/** Reads one run's values for display, with credentials masked: the reader's own, and those of whoever wrote them. */
export class Display {
  readonly values: FileValues;
  readonly secrets: RunSecrets;

  constructor({ store, secrets }: Core, run: StoredRun) {
    this.values = new FileValues(store.folder(run.id));
    this.secrets = new RunSecrets(this.values.folder, secrets);
  }

  mask<Data>(data: Data): Data {
    return data ? mask(data, this.secrets.toMaskIn(data)) : data;
  }

  /** A value that has gone missing is shown as the message that says so, and hides nothing else. */
  whole(value: Value): Json {
    try {
      const data = typed(this.values, value);
      return maskValue(data, this.secrets.toMaskIn(data));
    } catch (error) {
      return `[${messageOf(error)}]`;
    }
  }

  text(value: Value): string {
    return String(this.whole({ ...value, json: undefined }));
  }

  /** Null if there is none, or if it is too large. */
  data(value: Value | undefined): Json {
    return !value || this.fileOf(value) ? null : this.whole(value);
  }

  /** The text, or where to find it if it is too large. */
  excerpt(value: Value): string {
    const file = this.fileOf(value);
    return file ? `[Over 1 MiB. All of it is in ${file}]` : this.text(value);
  }

  output(value: Value | undefined): { output: Json; outputFile?: string } {
    const outputFile = value && this.fileOf(value);
    return outputFile ? { output: null, outputFile } : { output: this.data(value) };
  }

  inputs(inputs: Record<string, Value>): Record<string, Json> {
    return Object.fromEntries(Object.entries(inputs).map(([name, value]) => [name, this.data(value)]));
  }

  private fileOf(value: Value): string | undefined {
    return 'file' in value && value.bytes > SHOWN_LIMIT ? join(this.values.folder, value.file) : undefined;
  }
}
