// Hands a turn or a shell step to the agent in the user's chat. The step's text is all that it is told.
import type { Outcome, ShellRequest, TurnRequest } from '../../engine/effects.ts';
import { Failure } from '../../engine/failure.ts';
import { quoteFor } from '../../expression/quote.ts';
import type { AgentLimits, Isolation } from '../../workflow/model.ts';
import { limitsAgents } from '../../workspace/floor.ts';
import type { RunContext } from '../context.ts';
import { maskText } from '../secrets.ts';
import { workingFolder } from './execute.ts';
import { resultShape, schemaText, taskText } from './prompt.ts';
import { prepareShell } from './shell.ts';

const REPORT = "Then call ccw_continue with this step's ticket and result:";
const GIVE_UP = 'If you cannot do it, send {"status": "failure", "summary": "<why>"}';

function isolationText(isolation: Isolation): string {
  return isolation === 'subagent' ? 'Do this in one isolated subagent if you can, and keep only its result. ' : '';
}

/** The host's tools are outside the engine's control, so a limit can only be asked for. */
function limitsText({ systemPrompt, allowedTools, deniedTools, model }: AgentLimits): string[] {
  const asks = [
    systemPrompt,
    allowedTools && (allowedTools.length > 0 ? `Use only these tools: ${allowedTools.join(', ')}.` : 'Use no tools.'),
    deniedTools?.length && `Do not use these tools: ${deniedTools.join(', ')}.`,
    model && model !== 'auto' && `Use the model "${model}" if you can choose.`,
  ].filter(Boolean);
  return asks.length > 0 ? [asks.join(' ')] : [];
}

function handOverTurn(run: RunContext, request: TurnRequest): Outcome {
  const cwd = workingFolder(run, request.cwd);
  const { name, kind: type, isolation, expects, reask } = request;
  const schema = schemaText(request);
  const shape = expects.kind === 'text' ? '{"output": "<your whole reply>"}' : resultShape(expects);
  const prompt = [
    ...taskText(run, request),
    ...(cwd === run.place.project ? [] : [`Work in ${cwd}, not in your own folder.`]),
    ...limitsText(request.limits),
    ...(reask ? [`Your last result was not accepted. ${reask.problem}`] : []),
    [
      `${isolationText(isolation)}${REPORT} ${shape}`,
      ...(schema ? [`Its output must be ${schema}`] : []),
      ...(expects.kind === 'text' ? [GIVE_UP] : []),
    ].join('\n'),
  ].join('\n\n');
  return { type: 'handed-over', step: { name, type, isolation, cwd, prompt: run.values.write(prompt), expects } };
}

/** A credential is masked in all that the host agent is shown, so a command that holds one is read from a file. */
function showable(run: RunContext, command: string): string {
  if (maskText(command, run.runSecrets.toMaskIn(command)) === command) return command;
  return `bash ${quoteFor('bare', run.values.path({ text: command }))}`;
}

function handOverShell(run: RunContext, request: ShellRequest): Outcome {
  const { name, isolation, settings } = request;
  const { command, cwd, expects } = prepareShell(run, request);
  const limit = settings.timeoutMs ? `, stopping it after ${settings.timeoutMs / 1000} s` : '';
  const fields = expects.capture
    ? '"outputHash": "<the 64 hex digits that it prints>"'
    : `${settings.captureStdout && settings.stdoutMaxBytes > 0 ? '"stdout": "<text>", ' : ''}"stderr": "<text>"`;
  const prompt =
    `Run this step's "command" once with your shell tool, in ${cwd}, exactly as given${limit}. If it fails, only report that.\n\n` +
    `${isolationText(isolation)}${REPORT} {"output": {"exitCode": <number>, ${fields}, "durationMs": <number>}}\n${GIVE_UP}`;
  const { values } = run;
  return {
    type: 'handed-over',
    step: {
      name,
      type: 'shell',
      isolation,
      cwd,
      prompt: values.write(prompt),
      command: values.write(showable(run, command)),
      expects,
    },
  };
}

export function handOver(run: RunContext, request: TurnRequest | ShellRequest): Outcome {
  // A start is refused under a floor, but one can join later, through a resume or an answer.
  if (request.type === 'turn' ? limitsAgents(run.setup.floor) : run.setup.floor.sandbox === 'all') {
    throw new Failure(
      'The operator has set a floor, which cannot be enforced on a host agent. Start a new run with drive: "engine".',
      'fatal',
    );
  }
  // The step's text may name the artifacts folder, which this makes.
  run.environment();
  return request.type === 'turn' ? handOverTurn(run, request) : handOverShell(run, request);
}
