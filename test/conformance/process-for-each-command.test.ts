import { execFile } from 'node:child_process';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { conformance } from './suite.ts';

const COMMAND = join(import.meta.dirname, 'command.mjs');

conformance((box) => ({
  async call(...asked) {
    const options = { cwd: box.dir, env: box.env, timeout: 50_000, maxBuffer: 1 << 26 };
    const { stdout } = await promisify(execFile)(process.execPath, [COMMAND, JSON.stringify(asked)], options);
    const { result, refusal } = JSON.parse(stdout);
    if (refusal) throw Object.assign(new Error(refusal.message), refusal);
    return result;
  },
}));
