import {
  type CallToolResult,
  type InputRequiredResult,
  ProtocolError,
  ProtocolErrorCode,
  Server,
  type ServerContext,
} from '@modelcontextprotocol/server';
import type { Tramline } from '../app/api.ts';
import { messageOf, Refusal } from '../errors/refusal.ts';
import { numberOrText, readJson, rounded, writeJson } from '../expression/json.ts';
import { version } from '../workspace/installation.ts';
import { getPrompt, listPrompts } from './catalog.ts';
import { Elicitor } from './elicit.ts';
import { fitted } from './fit.ts';
import { awaitProgress, CALL_LIMIT_MS, stateOf, until } from './state.ts';
import type { Tool } from './tool.ts';
import { listTools, TOOLS } from './tools.ts';

const INSTRUCTIONS = `Tramline runs workflows: the file decides what comes next, and you do the steps.
When the user asks to run one, call ccw_start (ccw_list has the names). Then act on each reply's status until the run ends:
- running, with steps: do what each step's prompt says, once, and report it with ccw_continue (instanceId, the step's ticket, result). A step is listed until it is reported; several may be done in parallel. Do not skip or add work.
- running, with no steps: call ccw_status.
- waiting: the user must answer, or the run is asleep; "next" says which. Never answer for them.
- completed, failed or cancelled: tell the user the message, and stop.
An error says what was wrong, and carries the state to go on from. If you lose your place, call ccw_status.
To write or change a workflow, read ccw_format (and ccw_source), check it with ccw_validate, and keep it with ccw_save.`;

/** After a refusal, how long a busy engine has to come to its next steps. */
const REFUSAL_WAIT_MS = 2000;
const STILL_STARTING = 'This is taking a while, and goes on. Do not repeat the call: ccw_status lists the open runs.';

/** Some clients show the model only the structured content, and some only the text, so both hold all of it. */
function reply(data: object, isError = false): CallToolResult {
  const text = writeJson(data);
  const structuredContent = rounded(readJson<Record<string, unknown>>(text), numberOrText);
  return { content: [{ type: 'text', text }], structuredContent, ...(isError && { isError }) };
}

type Reply = CallToolResult | InputRequiredResult;

export function createServer(tramline: Tramline, era: 'legacy' | 'modern'): Server {
  const { runs } = tramline;
  const server = new Server(
    { name: 'tramline', version: version() },
    { capabilities: { tools: {}, prompts: {} }, instructions: INSTRUCTIONS },
  );
  const elicitor = new Elicitor(server, runs);

  /** The run's state, after asking the person at each gate that it comes to. */
  async function show(run: string, context: ServerContext, deadline: number, mayAsk = true): Promise<Reply> {
    const progress = await awaitProgress(runs, run, deadline);
    const state = await fitted(runs, stateOf(progress));
    const [gate] = progress.waiting;
    if (!gate || state.status !== 'waiting' || !mayAsk || !elicitor.canAsk(context)) return reply(state);
    if (era === 'modern') return elicitor.askByResult(progress.id, gate);
    const asked = await elicitor.ask(progress.id, gate, deadline);
    if (asked === 'showing')
      return reply({ ...state, next: 'The user is being asked directly. Call ccw_status again.' });
    return show(run, context, deadline, asked === 'answered');
  }

  async function refuse(error: unknown, run: unknown): Promise<Reply> {
    const diagnostics =
      error instanceof Refusal && error.diagnostics.length > 0 ? { ok: false, diagnostics: error.diagnostics } : {};
    const state =
      typeof run === 'string'
        ? await awaitProgress(runs, run, Date.now() + REFUSAL_WAIT_MS)
            .then((progress) => fitted(runs, stateOf(progress)))
            .catch(() => undefined)
        : undefined;
    return reply({ error: messageOf(error), ...diagnostics, ...(state ?? { message: messageOf(error) }) }, true);
  }

  /** A modern client names itself in each request, and a legacy one when it connects. */
  function clientName(context: ServerContext): string | undefined {
    const envelope: Record<string, { name?: string } | undefined> = { ...context.mcpReq.envelope };
    return (envelope['io.modelcontextprotocol/clientInfo'] ?? server.getClientVersion())?.name;
  }

  async function callTool(tool: Tool, given: Record<string, unknown>, context: ServerContext): Promise<Reply> {
    const deadline = Date.now() + CALL_LIMIT_MS;
    let run = given.instanceId;
    try {
      const repeat = era === 'modern' ? elicitor.repeatOf(context) : undefined;
      if (repeat) {
        run = repeat.run;
        return await show(repeat.run, context, deadline, await repeat.take());
      }
      // A cancel waits for the run's processes and for `notify`, and a start may wait for git.
      const answer = await until(deadline, tool.call(tramline, given));
      if (answer && 'data' in answer) return reply(answer.data);
      run = answer?.run ?? run;
      return typeof run === 'string' ? await show(run, context, deadline) : await refuse(STILL_STARTING, undefined);
    } catch (error) {
      return refuse(error, run);
    }
  }

  server.setRequestHandler('tools/list', () => ({ tools: listTools() }));
  server.setRequestHandler(
    'tools/call',
    async ({ params: { name, arguments: given = {} } }, context): Promise<Reply> => {
      const tool = TOOLS.get(name);
      if (!tool) throw new ProtocolError(ProtocolErrorCode.InvalidParams, `There is no tool "${name}".`);
      const result = await callTool(tool, given, context);
      const ignored = Object.keys(given).filter((key) => !Object.hasOwn(tool.input.shape, key));
      if (ignored.length === 0 || !('structuredContent' in result) || result.isError) return result;
      return reply({ ...(result.structuredContent as object), ignored });
    },
  );
  server.setRequestHandler('prompts/list', async () => ({ prompts: await listPrompts(tramline) }));
  server.setRequestHandler('prompts/get', ({ params }, context) =>
    getPrompt(tramline, params.name, params.arguments, clientName(context)).catch((error: unknown) => {
      throw error instanceof Refusal ? new ProtocolError(ProtocolErrorCode.InvalidParams, error.message) : error;
    }),
  );
  return server;
}
