import { availableParallelism } from 'node:os';
import { startWorker } from '../../temporal/worker/start.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { CLUSTER_FLAGS, wholeNumber } from '../flags.ts';
import { print, printError } from '../output.ts';

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: {
    ...CLUSTER_FLAGS,
    concurrency: { value: 'N', help: 'Run at most this many nodes at once: by default, twice the cores' },
    heartbeat: { value: 'TIME', help: 'Report on each running node this often: every 4s by default' },
    tls: { help: 'Connect with TLS, as an API key in TRAMLINE_TEMPORAL_API_KEY also does' },
    'tls-ca': { value: 'FILE', help: "The certificate of the server's authority" },
    'tls-cert': { value: 'FILE', help: 'The client certificate, for mutual TLS' },
    'tls-key': { value: 'FILE', help: 'Its private key' },
  },
  async run(_operands, flags, call): Promise<number> {
    const concurrency = wholeNumber('--concurrency', flags.concurrency ?? String(2 * availableParallelism()));
    const worker = await startWorker(flags, concurrency);
    const { address, namespace, queue, shared } = worker.settings;
    let signals = 0;
    const onSignal = (): void => {
      if (++signals > 2) process.exit(1);
      if (signals === 2) worker.quit();
      else void worker.drain();
      const draining = 'Draining: the running nodes finish first. A second signal ends them, as lost attempts.';
      printError([signals === 1 ? draining : 'Ending the running nodes.']);
    };
    process.on('SIGINT', onSignal).on('SIGTERM', onSignal);
    print([
      call.json
        ? JSON.stringify({ worker: worker.id, address, namespace, queue, shared, concurrency })
        : `Worker ${worker.id} serves the queue "${queue}" on ${address}, ${concurrency} at a time, sharing ${shared}`,
    ]);
    await worker.done;
    return 0;
  },
});
