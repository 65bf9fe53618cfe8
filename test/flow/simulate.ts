// Plain, slow readings of the rules, which try everything. The proof and the plan are checked against them.

const isGroup = (node) => node.members !== undefined;
const failing = (state) => state === 'failed' || state === 'blocked';
const canFail = (template) => template.some((part) => part.path?.length > 0);

function ruleHolds(rule, states) {
  const some = states.includes('succeeded');
  if (states.length === 0 || rule === 'all_done') return true;
  if (rule === 'all_success') return states.every((state) => state === 'succeeded');
  return rule === 'one_success' ? some : some && !states.some(failing);
}

function hasUnrescued(graph, nodes, states) {
  const rescues = (failed, node) =>
    node.dependsOn.includes(failed.id) && graph.rescuedBy.includes(node.triggerRule) && states[node.id] === 'succeeded';
  return nodes.some((failed) => states[failed.id] === 'failed' && !nodes.some((node) => rescues(failed, node)));
}

export function ancestorsOf(graph, id) {
  const byId = (each) => graph.nodes.find((node) => node.id === each);
  const found = new Set();
  const addWhole = (each) => {
    if (found.has(each)) return;
    found.add(each);
    for (const member of byId(each).members ?? []) addWhole(member);
    addAbove(each);
  };
  const addAbove = (each) => {
    for (const dependency of byId(each).dependsOn) addWhole(dependency);
    if (byId(each).parent) addAbove(byId(each).parent);
  };
  addAbove(id);
  return found;
}

/**
 * Every run of a graph whose nodes are in dependency order. A world has each node's state, those that started, and
 * those that stopped the run or were approved. The run is followed past a stop, since other branches race with it.
 */
export function* worldsOf(graph, program) {
  const { converge } = graph;
  const converging = converge ? ancestorsOf(graph, converge.check).add(converge.check) : undefined;

  function* run(nodes, world) {
    const [node, ...rest] = nodes;
    if (!node) return yield world;
    for (const next of visit(node, world)) {
      const overruled =
        converge?.check === node.id && converge.onExhaust === 'approval' && next.states[node.id] !== 'succeeded';
      yield* run(rest, overruled ? ending(next, node, 'succeeded', 'approved') : next);
    }
  }
  const ending = (world, node, state, mark) => ({
    ...world,
    states: { ...world.states, [node.id]: state },
    ...(mark && { [mark]: [...world[mark], node.id] }),
  });

  function* visit(node, before) {
    const states = node.dependsOn.map((id) => before.states[id]);
    const gate = converging && !node.parent && !converging.has(node.id) ? before.states[converge.check] : 'succeeded';
    if (states.includes('cut')) return yield ending(before, node, 'cut');
    if (gate !== 'succeeded' && node.triggerRule !== 'all_done')
      return yield ending(before, node, failing(gate) ? 'blocked' : 'skipped');
    if (!ruleHolds(node.triggerRule, states))
      return yield ending(before, node, states.some(failing) ? 'blocked' : 'skipped');
    if (node.when) yield ending(before, node, 'skipped');
    const world = { ...before, started: [...before.started, node.id] };
    if (isGroup(node)) {
      const members = graph.nodes.filter((each) => each.parent === node.id);
      for (const after of run(members, world)) {
        const failed = hasUnrescued(graph, members, after.states);
        if (failed || node.until) yield ending(after, node, 'failed');
        if (failed) continue;
        if (!node.until && members.some(({ id }) => after.states[id] === 'cut')) yield ending(after, node, 'cut');
        else yield ending(after, node, 'succeeded', node.until?.gateMessage && 'approved');
      }
    } else if (node.kind === 'approval') {
      yield ending(world, node, 'succeeded', 'approved');
      if (node.onReject?.prompt || canFail(node.message)) yield ending(world, node, 'failed');
    } else if (node.kind === 'cancel') {
      yield ending(world, node, 'cut', node.scope === 'run' && 'stopped');
    } else {
      const asks = node.call
        ? !node.fanOut && !succeedsUnapproved(program.children[node.call.workflow], program)
        : node.until?.gateMessage;
      yield ending(world, node, 'succeeded', asks && 'approved');
      yield ending(world, node, 'failed');
    }
  }
  const outer = graph.nodes.filter((node) => !node.parent);
  const ordered = converging
    ? [...outer.filter(({ id }) => converging.has(id)), ...outer.filter(({ id }) => !converging.has(id))]
    : outer;
  yield* run(ordered, { states: {}, started: [], approved: [], stopped: [] });
}

/** The nodes that start in some world with no approval given, and no stop, among their ancestors. */
export function ungatedNodes(graph, program) {
  const found = new Set();
  const gate = graph.converge?.check;
  const converging = gate ? ancestorsOf(graph, gate).add(gate) : undefined;
  const outermost = (id) => {
    const { parent } = graph.nodes.find((node) => node.id === id);
    return parent ? outermost(parent) : id;
  };
  const above = new Map(graph.nodes.map(({ id }) => [id, ancestorsOf(graph, id)]));
  for (const [id, ancestors] of above) {
    if (!converging || converging.has(outermost(id))) continue;
    for (const each of graph.nodes) if (converging.has(outermost(each.id))) ancestors.add(each.id);
  }
  for (const { started, approved, stopped } of worldsOf(graph, program)) {
    for (const id of started) if (![...approved, ...stopped].some((other) => above.get(id).has(other))) found.add(id);
  }
  return found;
}

export function succeedsUnapproved(workflow, program) {
  if (workflow.shape === 'flow') return isUngatedStep(workflow, program, 'end');
  const outer = workflow.nodes.filter((node) => !node.parent);
  return [...worldsOf(workflow, program)].some(
    ({ states, approved, stopped }) =>
      approved.length + stopped.length === 0 &&
      !hasUnrescued(workflow, outer, states) &&
      (!workflow.converge || states[workflow.converge.check] === 'succeeded'),
  );
}

/** The ways out of a step, each with the counts of revisions after it. */
export function* waysOut(flow, step, revised) {
  const byId = (id) => flow.steps.find((each) => each.id === id);
  const labelled = (label) => step.transitions.find((transition) => transition.label === label);
  const usual = step.transitions.filter(({ label }) => label !== 'FAILURE');
  if (step.type === 'review') {
    const count = (revised[step.id] ?? 0) + 1;
    yield { to: byId(labelled('APPROVED').to), revised: { ...revised, [step.id]: 0 } };
    if (count < step.maxIterations)
      yield { to: byId(labelled('REVISE').to), revised: { ...revised, [step.id]: count } };
  } else for (const { to } of usual) yield { to: byId(to), revised };
  const inspected =
    ['instruction', 'shell', 'sub_workflow'].includes(step.type) && byId(usual[0].to).type === 'decision';
  const onFailure = labelled('FAILURE') ?? (inspected ? usual[0] : undefined);
  if (onFailure) yield { to: byId(onFailure.to), revised, failed: true };
}

function approves(step, way, program) {
  if (step.type !== 'sub_workflow') return step.type === 'gate';
  return !way.failed && !succeedsUnapproved(program.children[step.call.workflow], program);
}

/** Whether the step starts in some run with no gate passed since the start or its own last visit. */
export function isUngatedStep(flow, program, id) {
  const queue = [[flow.steps[0], {}, false]];
  const seen = new Set();
  for (const [step, revised, covered] of queue) {
    const key = JSON.stringify([step.id, Object.entries(revised).sort(), covered]);
    if (seen.has(key)) continue;
    seen.add(key);
    if (step.id === id && !covered) return true;
    for (const way of waysOut(flow, step, revised)) {
      queue.push([way.to, way.revised, step.id !== id && (covered || approves(step, way, program))]);
    }
  }
  return false;
}
