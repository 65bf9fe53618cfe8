import { type Fields, present } from '../fields.ts';
import type { ShellStep } from '../model.ts';
import { CONFIG } from './keys.ts';
import type { Settings } from './reading.ts';
import type { Templates } from './templates.ts';

const DEFAULT_MAX_BYTES = 65_536;

export function readShellStep(config: Fields, templates: Templates): Settings<ShellStep> {
  const { shell } = CONFIG;
  const capture = shell.captureToFile.read(config);
  const verifyHash = shell.verifyHash.read(config) ?? false;
  return present({
    type: 'shell',
    command: templates.command(config, 'command', shell.command.read(config)),
    isolation: shell.isolation.read(config) ?? 'inline',
    expectedExitCodes: shell.expectedExitCodes.read(config) ?? [0],
    timeoutMs: shell.timeoutSeconds.read(config),
    captureStdout: shell.captureStdout.read(config) ?? true,
    stdoutMaxBytes: shell.stdoutMaxBytes.read(config) ?? DEFAULT_MAX_BYTES,
    stderrMaxBytes: shell.stderrMaxBytes.read(config) ?? DEFAULT_MAX_BYTES,
    captureToFile:
      typeof capture === 'string'
        ? templates.text(config, 'captureToFile', capture)
        : capture || verifyHash || undefined,
    verifyHash,
    errexit: shell.errexit.read(config),
  });
}
