import { join } from 'node:path';
import type { Candidate } from '../../agents/plan/fallbacks.ts';
import type { TurnRequest as AgentRequest } from '../../agents/types.ts';
import type { TurnOutcome, TurnRequest } from '../../engine/effects.ts';
import { type Values, writeTyped } from '../../engine/value.ts';
import { digestOf } from '../../workspace/files.ts';
import type { Environment } from '../../workspace/types.ts';
import type { Job, RunContext } from '../context.ts';
import { ReplyLog } from '../reply-log.ts';
import { deliverToAgent } from './delivery.ts';
import { after, workingFolder } from './execute.ts';
import { launchPrompt, taskText } from './prompt.ts';
import { judgeStepReply, judgeText } from './reply.ts';
import { scriptedReply } from './scripted.ts';
import type { ServedTurn } from './serve-turn.ts';
import type { ToolResult } from './tool-results.ts';

/** A failed attempt is continued only while its task is what it was, which an edit before a resume can change. */
function digestOfTask(run: RunContext, request: TurnRequest): string {
  return digestOf(taskText(run, request).join('\n')).slice(0, 16);
}

/** The turn's sandbox and what hides its secrets, if it has them. */
function confinementOf(
  { openSandbox, hider }: Job,
  context: AgentRequest['context'],
  env: Environment,
  prompt: string,
): Pick<AgentRequest, 'context' | 'openSandbox' | 'hide'> {
  return {
    context: openSandbox || hider ? { ...context, node: { env, isSandboxed: openSandbox !== undefined } } : context,
    openSandbox: openSandbox && ((needs) => openSandbox(needs, [prompt, ...Object.values(env).map(String)])),
    hide: hider && ((data) => hider.hide(data)),
  };
}

function toolReports(
  job: Job,
  results: ToolResult[],
  onCall: () => void,
): Pick<AgentRequest, 'onTool' | 'onToolResult' | 'onToolDenied'> {
  const { values } = job.run;
  const running = new Map<string, string>();
  return {
    onTool(tool, input, call): void {
      onCall();
      if (call !== undefined) running.set(call, tool);
      job.report({ type: 'tool.called', tool, input: writeTyped(values, input), call });
    },
    onToolResult(call, output, isError): void {
      const tool = running.get(call);
      if (tool === undefined) return;
      running.delete(call);
      results.push({ tool, failed: isError });
      job.report({ type: 'tool.ended', tool, call, output: values.write(output), failed: isError || undefined });
    },
    onToolDenied(tool, input): void {
      results.push({ tool, failed: true });
      job.report({ type: 'tool.denied', tool, input: writeTyped(values, input) });
    },
  };
}

interface Launch {
  job: Job;
  request: TurnRequest;
  prompt: string;
  reply: ReplyLog;
  abort: AbortController;
}

async function launch(
  { job, request, prompt, reply, abort }: Launch,
  chosen: Candidate,
  extraEnv: Environment,
): Promise<ServedTurn> {
  const { run } = job;
  const { expects, timeoutMs, unfinished } = request;
  const { limits, defaults, context, plan } = chosen;
  const { takeTurn } = await import('../../agents/turn.ts');
  const provider = plan.providerName ?? 'none';
  const cwd = workingFolder(run, request.cwd);
  const env = { ...deliverToAgent(job, request, prompt), ...extraEnv };
  job.report({ type: 'turn.prompted', prompt: run.values.write(prompt), provider });

  let usedTools: true | undefined;
  const results: ToolResult[] = [];
  const clear = after(timeoutMs, () => abort.abort('timeout'));
  const result = await takeTurn({
    prompt,
    limits,
    defaults,
    // A reply that must give a signal or a whole result cannot be held to the schema of its output.
    schema: expects.kind === 'text' && !expects.signal ? (request.requestSchema ?? expects.schema) : undefined,
    session: request.conversation?.session,
    unfinished: unfinished && unfinished.task === digestOfTask(run, request) ? unfinished.session : undefined,
    cwd,
    env,
    artifactsDir: run.artifactsDir,
    stateDir: run.stateDir,
    scratchDir: join(run.values.folder, 'agents'),
    groupsFile: run.groupsFile,
    signal: abort.signal,
    ...confinementOf(job, context, env, prompt),
    onText: (text) => reply.write(text),
    ...toolReports(job, results, () => {
      usedTools = true;
      reply.toolCalled();
    }),
    onNotice: (message) => job.report({ type: 'node.notice', message }),
  });
  clear();
  if (!result.error) {
    if (!limits.failsOnToolError && !plan.requiredTools) return result;
    const message = (await import('./tool-results.ts')).faultInCalls(job, request, plan.requiredTools, results);
    // With no session, a retry starts the task again.
    return message ? { ...result, session: undefined, usedTools, error: { message, class: 'other' } } : result;
  }
  return abort.signal.reason === 'timeout'
    ? {
        ...result,
        usedTools,
        outage: undefined,
        error: { message: `It timed out after ${timeoutMs} ms.`, class: 'transient' },
      }
    : { ...result, usedTools };
}

async function askAgent(job: Job, request: TurnRequest, prompt: string, reply: ReplyLog): Promise<ServedTurn> {
  const abort = new AbortController();
  job.onCancel(() => abort.abort());
  const { serveTurn } = await import('./serve-turn.ts');
  return serveTurn(job, request, abort.signal, (...chosen) =>
    launch({ job, request, prompt, reply, abort }, ...chosen),
  );
}

/** Checks a reply against what the turn expects. */
export function turnOutcome(
  turn: ServedTurn & { answer?: string },
  { expects, reask }: Pick<TurnRequest, 'expects' | 'reask'>,
  values: Values,
): TurnOutcome {
  const {
    provider,
    model,
    usage,
    session,
    agentSession,
    outage,
    answer,
    text,
    error,
    candidate,
    candidates,
    usedTools,
  } = turn;
  const facts = { type: 'turn', provider, model, usage, agentSession, answer, candidate, candidates } as const;
  const conversation = session === undefined ? undefined : { provider, session };
  if (error) return { ...facts, conversation, outage, usedTools, problem: error };
  if (text.trim() === '') return { ...facts, problem: { message: 'The agent gave an empty reply.', class: 'other' } };
  const verdict =
    expects.kind === 'text'
      ? judgeText(text, expects, values)
      : judgeStepReply(text, expects, values, reask?.isLast ?? false);
  return { ...facts, conversation, ...verdict, reply: 'mismatch' in verdict ? values.write(text) : undefined };
}

/** An agent remembers absolute paths, and would go on editing the files that they name. */
function noteOfMove({ setup: { cwd } }: RunContext, { conversation }: TurnRequest): string {
  const folder = conversation?.folder ?? cwd;
  return folder === cwd
    ? ''
    : `You now work in ${cwd}. It takes the place of ${folder}, which you must leave alone.\n\n`;
}

export async function performTurn(job: Job, request: TurnRequest): Promise<TurnOutcome> {
  const { run, key } = job;
  const prompt = noteOfMove(run, request) + launchPrompt(run, request);
  const { answers } = run.setup;
  const reply = new ReplyLog(job);
  let turn: ServedTurn;
  try {
    if (answers) job.report({ type: 'turn.prompted', prompt: run.values.write(prompt), provider: 'scripted' });
    turn = answers
      ? scriptedReply(answers, [key.node, request.name], run.answerPlaces)
      : await askAgent(job, request, prompt, reply);
    if (reply.isEmpty) reply.write(turn.text);
  } finally {
    reply.close();
  }
  const outcome = turnOutcome(turn, request, reply.values());
  if (outcome.conversation) outcome.conversation.folder = run.setup.cwd;
  if (outcome.problem && outcome.conversation) outcome.conversation.task = digestOfTask(run, request);
  return outcome;
}
