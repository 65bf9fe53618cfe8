import {
  Client,
  Connection,
  isGrpcCancelledError,
  isGrpcDeadlineError,
  isGrpcServiceError,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  WorkflowUpdateRPCTimeoutOrCancelledError,
} from '@temporalio/client';
import { messageOf, Refusal } from '../../errors/refusal.ts';
import type { Cluster } from '../ports.ts';
import { NAMES, type Verdict, WORKFLOW_TYPE } from '../protocol.ts';
import { type ClusterSettings, unreachable } from '../settings.ts';
import { byReference } from './codec.ts';
import { scheduleOptions } from './schedule-options.ts';

const CALL_MS = 10_000;
/** Long enough for a workflow to leave the worker that last had it and is now gone. */
const WORKER_MS = 12_000;
const GRPC = { notFound: 5, denied: 7, unauthenticated: 16 };

function causeOf(error: unknown): unknown {
  return error instanceof Error && error.cause && !isGrpcServiceError(error) ? causeOf(error.cause) : error;
}

function refusalOf(settings: ClusterSettings, error: unknown): Refusal {
  const cause = causeOf(error);
  if (cause instanceof Refusal) return cause;
  const said = isGrpcServiceError(cause) ? cause.details : messageOf(cause);
  const server = `The Temporal server at ${settings.address}`;
  const code = isGrpcServiceError(cause) ? Number(cause.code) : undefined;
  if (/exceeds (size )?limit|larger than max/i.test(said))
    return new Refusal('failed', `${server} refused a payload as too large (${said}). Let it take at least 64 KB.`);
  if (code === GRPC.denied || code === GRPC.unauthenticated)
    return new Refusal('forbidden', `${server} refused the credentials (${said}). Check the API key or certificate.`);
  if (code === GRPC.notFound || /namespace .*not found/i.test(said))
    return new Refusal('failed', `${server} has no namespace "${settings.namespace}". Make it, or set --namespace.`);
  return unreachable(settings, said);
}

function isLate(error: unknown): boolean {
  return (
    error instanceof WorkflowUpdateRPCTimeoutOrCancelledError ||
    isGrpcDeadlineError(error) ||
    isGrpcCancelledError(error) ||
    /no poller|deadline exceeded/i.test(messageOf(causeOf(error)))
  );
}

export async function connect(settings: ClusterSettings): Promise<Cluster> {
  const { address, tls, apiKey, namespace } = settings;
  const connection = await Connection.connect({ address, tls: tls ?? false, apiKey, connectTimeout: 5000 }).catch(
    (error: unknown) => Promise.reject(refusalOf(settings, error)),
  );
  const { workflow, schedule } = new Client({ connection, namespace, dataConverter: byReference(settings.shared) });

  /** `expected` gives the result that an error stands for, if it stands for one. */
  async function call<Result>(
    work: () => Promise<Result>,
    expected: (error: unknown) => Result | undefined = () => undefined,
    ms = CALL_MS,
  ): Promise<Result> {
    try {
      return await connection.withDeadline(Date.now() + ms, work);
    } catch (error) {
      const result = expected(error);
      if (result === undefined) throw refusalOf(settings, error);
      return result;
    }
  }
  const isGone = (error: unknown): boolean => error instanceof WorkflowNotFoundError;
  const ifGone = (error: unknown): null | undefined => (isGone(error) ? null : undefined);

  const isPolled = (taskQueue: string): Promise<boolean> =>
    call(async () => {
      const asked = { namespace, taskQueue: { name: taskQueue }, taskQueueType: 1 };
      return (await connection.workflowService.describeTaskQueue(asked)).pollers.length > 0;
    });
  const update = (workflowId: string, name: string, given: unknown): Promise<Verdict | 'unanswered'> =>
    call<Verdict | 'unanswered'>(
      () => workflow.getHandle(workflowId).executeUpdate<Verdict, [unknown]>(name, { args: [given] }),
      (error) => (isGone(error) ? 'closed' : isLate(error) ? 'unanswered' : undefined),
      WORKER_MS,
    );
  // It also finds a wrong namespace or key before anything is done.
  await isPolled(settings.taskQueue);

  return {
    isPolled,
    start: (workflowId, taskQueue, args) =>
      call(
        async () => {
          await workflow.start(WORKFLOW_TYPE, {
            workflowId,
            taskQueue,
            args,
            workflowIdReusePolicy: 'REJECT_DUPLICATE',
          });
          return true;
        },
        (error) => (error instanceof WorkflowExecutionAlreadyStartedError ? false : undefined),
      ),
    answer: (workflowId, answer) => update(workflowId, NAMES.answer, answer),
    signal: (workflowId, signal) => update(workflowId, NAMES.signal, signal),
    async send(workflowId, message): Promise<void> {
      await call<unknown>(() => workflow.getHandle(workflowId).signal(NAMES.message, message), ifGone);
    },
    describe: (workflowId) =>
      call<Awaited<ReturnType<Cluster['describe']>>>(
        async () => {
          const { status, raw } = await workflow.getHandle(workflowId).describe();
          const trouble = raw.pendingActivities?.find(({ lastFailure }) => lastFailure)?.lastFailure?.message;
          return { open: ['RUNNING', 'CONTINUED_AS_NEW'].includes(status.name), trouble: trouble ?? undefined };
        },
        (error) => (isGone(error) ? { open: false } : undefined),
      ),
    ping: (workflowId) =>
      call(
        () => workflow.getHandle(workflowId).query<boolean>(NAMES.ping),
        (error) => (isGone(error) ? true : isLate(error) ? false : undefined),
        WORKER_MS / 2,
      ),
    async terminate(workflowId): Promise<void> {
      await call<unknown>(() => workflow.getHandle(workflowId).terminate('Its run was interrupted.'), ifGone);
    },
    saveSchedule: (scheduleId, asked) =>
      call(async () => {
        const options = scheduleOptions(scheduleId, asked);
        await schedule.create({ scheduleId, ...options }).catch((error: unknown) => {
          if (!(error instanceof ScheduleAlreadyRunning)) throw error;
          return schedule.getHandle(scheduleId).update(({ state }) => ({ ...options, state }));
        });
      }),
    async removeSchedule(scheduleId): Promise<void> {
      const ifNone = (error: unknown): null | undefined => (error instanceof ScheduleNotFoundError ? null : undefined);
      await call<unknown>(() => schedule.getHandle(scheduleId).delete(), ifNone);
    },
    close: () => connection.close(),
  };
}
