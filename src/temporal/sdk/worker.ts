import { existsSync, readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { Context } from '@temporalio/activity';
import {
  bundleWorkflowCode,
  DefaultLogger,
  NativeConnection,
  Runtime,
  Worker,
  type WorkerOptions,
} from '@temporalio/worker';
import { messageOf } from '../../errors/refusal.ts';
import { digestOf, writeWhole } from '../../workspace/files.ts';
import { PACKAGE_ROOT } from '../../workspace/installation.ts';
import type { Pollers, Service } from '../ports.ts';
import { type Assignment, type Holder, poolQueue, type Receipt, workerQueue } from '../protocol.ts';
import { type ClusterSettings, unreachable } from '../settings.ts';
import { byReference } from './codec.ts';

/** The first heartbeat comes early, because it tells the workflow which worker has the checkout. */
const FIRST_HEARTBEAT_MS = 500;
/** Nodes wait for a slot inside their activity, so that a queue which does not move means a worker that is lost. */
const WAITING_NODES = 2000;

const logger = new DefaultLogger('WARN', ({ message, meta }) => {
  // The SDK remarks on the two queues that carry only nodes.
  if (message.startsWith('No workflows registered')) return;
  process.stderr.write(`temporal: ${message}${meta?.error ? `: ${messageOf(meta.error)}` : ''}\n`);
});

/** The engine is bundled when Tramline is built. This joins it to the installed SDK's runtime, once. */
async function linkWorkflow(cache: string): Promise<string> {
  const workflowsPath = join(PACKAGE_ROOT, 'dist', 'lib', 'temporal-workflow.js');
  const sdk = createRequire(workflowsPath).resolve('@temporalio/workflow/package.json');
  const codePath = join(
    cache,
    `workflow-${digestOf(readFileSync(workflowsPath, 'utf8') + readFileSync(sdk, 'utf8'))}.js`,
  );
  if (existsSync(codePath)) return codePath;
  const { code } = await bundleWorkflowCode({
    workflowsPath,
    logger,
    webpackConfigHook: (config) => ({
      ...config,
      resolve: { ...config.resolve, modules: ['node_modules', dirname(dirname(dirname(sdk)))] },
    }),
  });
  writeWhole(codePath, code);
  return codePath;
}

export async function poll(settings: ClusterSettings, service: Service): Promise<Pollers> {
  const { address, tls, apiKey, namespace, taskQueue } = settings;
  Runtime.install({ logger, shutdownSignals: [], telemetryOptions: { logging: { filter: 'ERROR', forward: {} } } });
  const connection = await NativeConnection.connect({ address, tls: tls ?? false, apiKey }).catch((error: unknown) =>
    Promise.reject(unreachable(settings, error)),
  );
  const create = (options: Pick<WorkerOptions, 'taskQueue'> & Partial<WorkerOptions>): Promise<Worker> =>
    Worker.create({
      connection,
      namespace,
      identity: service.worker,
      dataConverter: byReference(settings.shared),
      // `perform` paces the heartbeats, and the SDK must not hold them back.
      maxHeartbeatThrottleInterval: 100,
      // A drain waits for nodes as long as they take.
      shutdownGraceTime: '24 days',
      ...options,
    });
  async function perform(assignment: Assignment): Promise<Receipt> {
    const context = Context.current();
    // If this worker is lost, its last heartbeat tells the workflow which epoch went with it.
    let held: Holder | undefined;
    // The run's own limit comes from whoever started it, and one late heartbeat must not pass it.
    const everyMs = Math.min(settings.heartbeatMs, (context.info.heartbeatTimeoutMs ?? Number.POSITIVE_INFINITY) / 3);
    const beat = (): void => {
      context.heartbeat(held);
      timer = setTimeout(beat, everyMs);
    };
    let timer = setTimeout(beat, Math.min(everyMs, FIRST_HEARTBEAT_MS));
    const placed = (holder: Holder): void => {
      held = holder;
    };
    return service.perform(assignment, context.cancellationSignal, placed).finally(() => clearTimeout(timer));
  }
  const deciding = await create({
    taskQueue,
    workflowBundle: { codePath: await linkWorkflow(service.cache) },
    activities: service.activities,
    stickyQueueScheduleToStartTimeout: '2s',
  });
  const nodes = (queue: string, slots: number): Promise<Worker> =>
    create({ taskQueue: queue, activities: { perform }, maxConcurrentActivityTaskExecutions: slots });
  const own = await nodes(workerQueue(taskQueue, service.worker), WAITING_NODES);
  const pool = await nodes(poolQueue(taskQueue), service.concurrency);
  const workers = [deciding, own, pool];
  const stop = (worker: Worker): void => {
    if (worker.getState() === 'RUNNING') worker.shutdown();
  };
  return {
    done: Promise.all(workers.map((worker) => worker.run())).then(() => connection.close()),
    leavePool: () => stop(pool),
    stop: () => workers.forEach(stop),
  };
}
