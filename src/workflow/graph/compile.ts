import { type Fields, present } from '../fields.ts';
import type { Library, Opened } from '../library.ts';
import type { Graph, GraphNode } from '../model.ts';
import { Conversations } from './conversations.ts';
import { CONVERGE, GRAPH } from './keys.ts';
import { fileLimits } from './kinds/group.ts';
import { type Draft, layOut, namedNode } from './layout.ts';
import { TOP_LEFTOVERS } from './leftovers.ts';
import { compileNode } from './node.ts';
import type { Compilation, Inherited } from './reading.ts';
import { Topology } from './topology.ts';

const DEFAULT_MAX_PARALLEL = 64;
const DEFAULT_MAX_ROUNDS = 3;
const MAX_SHOWN_OF_CYCLE = 40;

function reportCycles(topology: Topology<Draft>): void {
  for (const cycle of topology.cycles()) {
    const names = [...cycle, ...cycle.slice(0, 1)].map(({ localId }) => localId);
    const hidden = names.length - MAX_SHOWN_OF_CYCLE;
    if (hidden > 1) names.splice(MAX_SHOWN_OF_CYCLE / 2, hidden, `(${hidden} more)`);
    const message = `These nodes depend on each other in a cycle: ${names.join(' -> ')}. Remove one of the dependencies.`;
    cycle[0]?.fields.error('depends_on', 'cycle', message);
  }
}

function readConverge(top: Fields, nodes: Draft[]): Graph['converge'] {
  const fields = GRAPH.converge.read(top);
  if (!fields) return undefined;
  const converge = {
    check: namedNode(fields, CONVERGE.gate, nodes) ?? '',
    maxRounds: CONVERGE.max_rounds.read(fields) ?? DEFAULT_MAX_ROUNDS,
    onExhaust: CONVERGE.on_exhaust.read(fields) ?? 'fail',
  };
  fields.finish();
  return converge;
}

async function compileNodes(file: Opened, drafts: Draft[], library: Library): Promise<GraphNode[]> {
  const topology = new Topology(drafts);
  reportCycles(topology);
  const conversations = new Conversations(topology);
  const graph: Compilation = { library, topology, conversations, declared: file.header.inputs, later: [] };
  const outermost: Inherited = { limits: fileLimits(file), errexit: file.header.errexit };
  const handed = new Map<string | undefined, Inherited>();
  const nodes: GraphNode[] = [];
  for (const draft of drafts) {
    const reading = { graph, draft, inherited: handed.get(draft.parent) ?? outermost };
    const node = compileNode(reading, (inherited) => handed.set(draft.id, inherited));
    if (!node) continue;
    const { dialect, rescuedBy } = draft.file.frontEnd;
    if (dialect !== file.frontEnd.dialect) Object.assign(node, { dialect, rescuedBy });
    nodes.push(node);
  }
  for (const work of graph.later) await work();
  return nodes;
}

/** Gives a graph even after errors, so that its children are checked too; nothing only past a limit. */
export async function compileGraph(file: Opened, library: Library): Promise<Graph | undefined> {
  const { top, header, frontEnd } = file;
  const drafts = await layOut(file, library);
  if (!drafts) return undefined;
  const outermost = drafts.filter(({ parent }) => parent === undefined);
  const graph: Graph = present({
    shape: 'graph',
    ...header,
    nodes: await compileNodes(file, drafts, library),
    scheduling: GRAPH.scheduling.read(top) ?? 'eager',
    maxParallel: GRAPH.max_parallel.read(top) ?? DEFAULT_MAX_PARALLEL,
    returns: namedNode(top, GRAPH.returns, outermost),
    rescuedBy: frontEnd.rescuedBy,
    converge: readConverge(top, outermost),
  });
  top.finish(TOP_LEFTOVERS);
  return graph;
}
