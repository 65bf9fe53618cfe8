// The entries of the config's `notify`, each as something that can be sent to.
import type { Core } from '../app/core.ts';
import { readJson, writeJson } from '../expression/json.ts';
import type { RunRecord } from '../record/record.ts';
import { digestOf, statOf } from '../workspace/files.ts';
import type { Config, NotifiedEvent, NotifyTarget } from '../workspace/types.ts';
import { runCommand } from './command.ts';
import type { Delivery, Failure } from './types.ts';

const BY_DEFAULT: NotifiedEvent[] = ['waiting', 'failed', 'trigger-failed'];

/** `record` is the run's whole record as it is now, unless the run has been pruned. */
type Send = (delivery: Delivery, record: () => RunRecord | undefined) => Promise<Failure | undefined>;

export interface Target {
  /** How a warning names it. */
  name: string;
  /** It tells this target from the others at a later attempt, and does not give its URL away. */
  digest: string;
  on: NotifiedEvent[];
  open(): Promise<Send>;
}

function commandSender({ backend, place }: Core, command: string, input: typeof withMessage): Send {
  return (delivery, record) => {
    const { event, gate, link, title, text } = delivery;
    const run = record();
    const project = run?.project ?? delivery.trigger?.project;
    const cwd = backend.isLocal && project && statOf(project) ? project : place.home;
    const said = { TRAMLINE_EVENT: event, TRAMLINE_TITLE: title, TRAMLINE_MESSAGE: text, TRAMLINE_LINK: link };
    const env = { ...place.env, ...said, TRAMLINE_GATE: gate };
    return runCommand(command, writeJson(input(run ?? readJson(delivery.record ?? '{}'), delivery)), { cwd, env });
  };
}

function withMessage(record: RunRecord, { event, link, title, text, trigger }: Delivery): object {
  return { ...record, event, link, title, message: text, ...(trigger && { trigger }) };
}

/** A lone command is told of every gate and every end, and is run once for each whatever its exit code. */
function loneCommand(core: Core, command: string): Target {
  const send = commandSender(core, command, (record) => record);
  const once: Send = async (...given) => {
    const failure = await send(...given);
    return failure && { why: failure.why, retry: 'never' };
  };
  const on: NotifiedEvent[] = ['waiting', 'failed', 'succeeded', 'cancelled'];
  return { name: 'The notify command', digest: digestOf(command), on, open: async () => once };
}

export function targetsOf(core: Core, config: Config): Target[] {
  const { notify = [] } = config;
  if (typeof notify === 'string') return [loneCommand(core, notify)];
  const open = async (entry: NotifyTarget): Promise<Send> =>
    entry.type === 'command'
      ? commandSender(core, entry.command, withMessage)
      : (await import('./http.ts')).httpSender(entry, core.place, config);
  return notify.map((entry, index) => ({
    name: `The ${entry.type} notification (entry ${index + 1} of "notify")`,
    digest: digestOf(JSON.stringify({ ...entry, on: undefined })),
    on: entry.on ?? BY_DEFAULT,
    open: () => open(entry),
  }));
}
