import type { Builtin } from '../../../expression/types.ts';
import { upperInput } from '../../../workflow/inputs.ts';
import type { BashNode, GraphNode, ScriptNode, ShellBody } from '../../../workflow/model.ts';
import { type Bound, boundTo } from '../../binding.ts';
import type { NamedOutput, ProcessRequest } from '../../effects.ts';
import { strictSource } from '../../errexit.ts';
import type { NodeEnding } from '../../events.ts';
import { Failure } from '../../failure.ts';
import { lookUp } from '../../lookup.ts';
import type { Task, Work } from '../../task.ts';
import { EMPTY } from '../../value.ts';
import { beforeWork } from '../../workspace/checkpoints.ts';
import type { GraphControl } from '../control.ts';
import type { Topology } from '../topology.ts';
import { endingVariables } from './endings.ts';
import { surroundingsOf } from './prompt.ts';

/** How many ancestors a process is given unasked. It keeps a node's cost apart from the length of the graph. */
const NEARBY = 24;
/** A wide join loops over its dependencies by name, so more of those are given. */
const DIRECT = 256;

const OCCASIONAL: Builtin[] = ['REJECTION_REASON', 'LOOP_PREV_OUTPUT', 'LOOP_USER_INPUT'];

function nearestAncestors(topology: Topology, first: string[], limit: number): Set<string> {
  const found = new Set(first.slice(0, Math.max(limit, DIRECT)));
  for (const id of found) {
    const node = topology.node(id);
    for (const other of node.parent === undefined ? node.dependsOn : topology.parentsOf(id)) {
      if (found.size >= limit) return found;
      if (topology.has(other)) found.add(other);
    }
  }
  return found;
}

export function describeProcess(task: Task, node: GraphNode, body: ShellBody, graph: GraphControl): ProcessRequest {
  const { topology } = graph;
  const { state, provenance } = task.machine;
  const outputOf = (name: string, id: string): NamedOutput => ({
    name,
    value: lookUp(task, { kind: 'output', node: id }).value ?? EMPTY,
  });
  // What a script file names is not known until it is read, so it is offered every ancestor.
  const limit = node.kind === 'script' && node.name ? Number.POSITIVE_INFINITY : NEARBY;
  const ancestors = nearestAncestors(topology, [...topology.membersOf(node.id), ...topology.parentsOf(node.id)], limit);
  const nearby = [...ancestors].map((id) => ({
    name: topology.node(id).localId.replaceAll(/[^A-Za-z0-9]/g, '_'),
    node: id,
  }));
  const runInputs = (): [string, Bound][] =>
    Object.entries(state.inputs).map(([name, value]) => [name, boundTo({ value }, node.id)]);
  const occasional = OCCASIONAL.flatMap((name) => {
    const held = lookUp(task, { kind: 'builtin', name });
    return held.value ? [{ name, value: boundTo(held, node.id) }] : [];
  });
  const inputs = node.inputs ? task.bindAll(node.inputs) : runInputs();
  const upperInputs = (body.upperInputs ? inputs : [])
    .map(([name, value]) => ({ name: upperInput(name), value }))
    .filter(({ name }) => !body.variables.some((variable) => variable.name === name));
  return {
    type: 'process',
    from: { file: node.site.file, dialect: node.dialect ?? provenance.dialect },
    runtime: 'bash',
    source: body.errexit ? strictSource(body.source) : body.source,
    outputs: body.outputs.map(({ name, node: id }) => outputOf(name, id)),
    nearby: nearby.map(({ name, node: id }) => outputOf(name, id)),
    endings:
      body.seesEndings &&
      [...body.outputs, ...nearby].flatMap(({ name, node: id }) => endingVariables(name, graph.stateOf(id))),
    inputs,
    arguments: state.arguments,
    variables: [
      ...occasional,
      ...upperInputs,
      ...body.variables.map((variable) => ({ ...variable, value: task.bind(variable.value) })),
    ],
    ...surroundingsOf(task, node),
  };
}

export function* shell(task: Task, node: BashNode | ScriptNode, graph: GraphControl): Work<NodeEnding> {
  yield* beforeWork(task);
  const request = describeProcess(task, node, node.body, graph);
  if (node.kind === 'script') Object.assign(request, { runtime: node.runtime, deps: node.deps, script: node.name });
  const { output, stderr, problem } = yield* task.perform<'process'>(request);
  if (problem) throw new Failure(problem.message, problem.class, { output, stderr });
  return { status: 'succeeded', output, stderr };
}
