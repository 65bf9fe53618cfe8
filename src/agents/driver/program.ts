import { stripVTControlCharacters } from 'node:util';
import { endOf, startOf } from '../../errors/shorten.ts';
import type { JsonObject } from '../../expression/types.ts';
import { type Exit, launch } from '../../process/launch.ts';
import type { Paths } from '../../sandbox/types.ts';
import type { Environment } from '../../workspace/types.ts';
import { parseObject } from '../json.ts';
import { programOf } from '../providers/find.ts';
import { jsonLine, linesOf } from './lines.ts';
import { policyOf } from './policy.ts';
import { trackToolGroups } from './tool-groups.ts';
import { type Turn, TurnError } from './types.ts';

const STDERR_KEPT = 1500;
/** How long an agent that has given its result may take to save its conversation and exit. */
const EXIT_GRACE_MS = 3000;

/** Linux refuses to start a program with an argument of 128 KiB. */
export const fitsInArgument = (text: string): boolean => Buffer.byteLength(text) < 100_000;

/** An agent's executable, which writes one JSON object a line. */
export interface AgentProgram {
  /** Ends when the program does, and throws at a line that is not a JSON object. */
  messages: AsyncIterable<JsonObject>;
  send(message: JsonObject): void;
  endInput(text?: string): void;
  /** The error for a program that stopped before it gave its result. */
  died(): Promise<TurnError>;
  /** Ends it and all that it started. One that has `finished` is first given time to leave by itself. */
  close(finished: boolean): Promise<void>;
}

function describeExit({ code, signal, error }: Exit): string {
  if (error) return `could not be started (${error.message})`;
  return `${signal ? `was killed by ${signal}` : `exited with code ${code}`} before it finished its turn`;
}

export function startAgent(turn: Turn, args: string[], env: Environment = {}, paths?: Paths): AgentProgram {
  turn.signal.throwIfAborted();
  const program = programOf(turn.provider, turn.context) ?? '';
  const child = launch({ program, args }, policyOf(turn, env, paths), { stdin: 'pipe' });
  const { exited, end } = child;
  const endTools = trackToolGroups(turn, child);
  let stderr = '';
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => {
    stderr = endOf(stderr + chunk, STDERR_KEPT);
  });
  const lines = linesOf(child.stdout, exited);
  // SIGINT, because on it an agent ends its running tool and reports what it has spent.
  const interrupt = (): Promise<void> => end('SIGINT');
  turn.signal.addEventListener('abort', interrupt);

  async function* messages(): AsyncGenerator<JsonObject> {
    for await (const line of lines) {
      if (line.trim() === '') continue;
      const message = parseObject(line);
      if (!message)
        throw new TurnError('other', `malformed stream from ${program}: not a JSON object: ${startOf(line, 200)}`);
      yield message;
    }
  }

  return {
    messages: messages(),
    send: (message) => void child.stdin?.write(jsonLine(message)),
    endInput: (text) => void child.stdin?.end(text),
    async died(): Promise<TurnError> {
      const exit = await exited;
      const said = stripVTControlCharacters(stderr).trim();
      return new TurnError('other', `${program} ${describeExit(exit)}${said && `: ${said}`}`);
    },
    async close(finished: boolean): Promise<void> {
      turn.activity.stop();
      turn.signal.removeEventListener('abort', interrupt);
      child.stdin?.end();
      if (finished) {
        const timer = setTimeout(end, EXIT_GRACE_MS);
        await exited;
        clearTimeout(timer);
      }
      await end();
      await exited;
      await endTools();
    },
  };
}
