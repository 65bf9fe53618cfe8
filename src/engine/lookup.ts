import { longerName } from '../expression/text.ts';
import type { Builtin, Origin, Template } from '../expression/types.ts';
import type { Held } from './binding.ts';
import type { NodeEnding } from './events.ts';
import { NOTHING_RECALLED } from './memory/types.ts';
import type { Settings } from './settings.ts';
import { isSettled, type NodeState, type ScopeState } from './state.ts';
import type { Value } from './value.ts';

/** The part of a task that decides what its references stand for. */
interface Reader {
  node: string;
  state: NodeState;
  loop?: string;
  untested?: Value;
  ending?: NodeEnding;
  groups: string[];
  machine: { state: ScopeState; engine: { settings: Settings } };
}

/** A flow's steps say how they went in the words of a result. */
const STEP_STATUS: Record<string, string> = { succeeded: 'success', failed: 'failure' };

function builtin(task: Reader, name: Builtin): Value | undefined {
  const { state, engine } = task.machine;
  const loop = task.loop === undefined ? undefined : state.nodes.get(task.loop);
  switch (name) {
    case 'ARGUMENTS':
      return state.arguments;
    case 'STEP_ID':
      return { text: task.node };
    case 'CONVERGE_ROUND':
      return { text: String(state.convergeRound) };
    case 'REJECTION_REASON':
      return task.state.rejection ?? state.fromParent?.rejection;
    case 'RECALLED': {
      const recalled = [task.node, ...task.groups].map((id) => state.nodes.get(id)?.memory?.recalled).find(Boolean);
      return recalled?.entries ?? NOTHING_RECALLED;
    }
    case 'LOOP_PREV_OUTPUT':
      return task.untested ?? loop?.iteration?.output;
    case 'LOOP_USER_INPUT':
      return loop?.answer?.text;
    default:
      return { text: engine.settings.builtins[name] ?? '' };
  }
}

/** Where inputs are not declared, only the run can tell `$inputs.pr-number` from `$inputs.name-fix`. */
export function withGivenInputs(template: Template, inputs: Record<string, Value>): Template {
  const parts = [...template];
  for (const [at, part] of parts.entries()) {
    const after = parts[at + 1];
    if (typeof part === 'string' || part.from.kind !== 'input' || typeof after !== 'string') continue;
    if (!part.suffix || part.path.length > 0) continue;
    const longer = longerName(part.from.name, after, (name) => Object.hasOwn(inputs, name));
    if (!longer) continue;
    const written = part.written + after.slice(0, after.length - longer.rest.length);
    const reference = { ...part, from: { ...part.from, name: longer.name }, path: longer.fields, written };
    parts.splice(at, 2, reference, ...(longer.rest ? [longer.rest] : []));
  }
  return parts;
}

/** A writeback reads its own node before that node's end is recorded, and is given the output of a failure too. */
function ownEnding({ status, output, summary, reviewValue }: NodeEnding, kind: Origin['kind']): Value | undefined {
  if (kind === 'status') return { text: STEP_STATUS[status] ?? status };
  return kind === 'summary' ? summary : kind === 'review' ? reviewValue : output;
}

/** What a reference stands for now. Nothing is read, so this costs the same for any size of value. */
export function lookUp(task: Reader, from: Origin): Held {
  const { state } = task.machine;
  switch (from.kind) {
    case 'builtin':
      return { value: builtin(task, from.name) };
    case 'input':
      return Object.hasOwn(state.inputs, from.name) ? { value: state.inputs[from.name] } : {};
    case 'changes':
      return {};
    case 'inputs':
      return { fields: state.inputs };
    case 'variable':
      return { value: state.flow.variables.get(from.name) };
    case 'task':
      return { value: state.flow.task?.items, index: state.flow.task?.index };
  }
  if (task.ending && from.node === task.node && from.kind !== 'previous')
    return { value: ownEnding(task.ending, from.kind) };
  const node = state.nodes.get(from.node);
  if (!node) return {};
  switch (from.kind) {
    case 'output':
      if (from.node === task.node && task.loop === task.node) return { value: builtin(task, 'LOOP_PREV_OUTPUT') };
      // A flow's decision is there to inspect a failed step. A graph's failed node hands nothing on.
      return state.shape === 'flow' || node.status === 'succeeded' ? { value: node.output } : {};
    case 'status': {
      const word = (state.shape === 'flow' && STEP_STATUS[node.status]) || node.status;
      return isSettled(node.status) ? { value: { text: word } } : {};
    }
    case 'summary':
    case 'review':
      return { value: node[from.kind] };
    case 'previous':
      // A group that starts afresh has no previous round, whatever its members gave on an earlier visit.
      return state.nodes.get(from.group)?.round === 1 ? {} : { value: node.lastRounds?.get(from.group) };
  }
}
