// Small workflows in their compiled form.
import fc from 'fast-check';

const RULES = ['all_success', 'all_success', 'one_success', 'none_failed_min_one_success', 'all_done'];
const FIELD = { from: { kind: 'output', node: 'n0' }, path: ['x'], missing: 'fail' };
const WHEN = { kind: 'compare', left: [{ ...FIELD, path: [] }], operator: '==', right: 'x' };
const until = (extra) => ({ signal: 'DONE', maxIterations: 2, ...extra });
const call = (workflow) => ({ workflow, inputs: {} });

const LEAVES = [
  ...Array(5).fill({ kind: 'bash' }),
  ...Array(4).fill({ kind: 'approval', message: ['Go?'] }),
  { kind: 'approval', message: [FIELD] },
  { kind: 'approval', message: ['Go?'], onReject: { prompt: ['Mend'], maxAttempts: 3 } },
  { kind: 'cancel', reason: ['No'], scope: 'branch' },
  { kind: 'cancel', reason: ['No'], scope: 'run' },
  { kind: 'loop', until: until({ gateMessage: ['More?'] }) },
];
const GROUPS = [
  { kind: 'include' },
  { kind: 'loop_group', until: until() },
  { kind: 'loop_group', until: until({ gateMessage: ['More?'] }) },
];
const CALLS = [
  { kind: 'workflow', call: call('child') },
  { kind: 'workflow', call: call('child'), fanOut: { items: [FIELD], join: 'all_success' } },
];

export function graphs({ size, groups, calls, converge }) {
  const node = fc.record({
    own: fc.constantFrom(...LEAVES, ...(groups ? GROUPS : []), ...(calls ? CALLS : [])),
    triggerRule: fc.constantFrom(...RULES),
    conditional: fc.nat(2),
    edges: fc.array(fc.nat(5), { maxLength: 3 }),
    inside: fc.nat(2),
  });
  const whole = fc.record({
    drawn: fc.array(node, { minLength: 2, maxLength: size, size: 'max' }),
    rescuedBy: fc.constantFrom(['one_success'], ['one_success', 'all_done'], []),
    gate: fc.nat(size),
    onExhaust: fc.constantFrom('fail', 'approval'),
  });
  return whole.map(({ drawn, rescuedBy, gate, onExhaust }) => {
    const nodes = [];
    for (const [index, { own, triggerRule, conditional, edges, inside }] of drawn.entries()) {
      const group = inside > 0 ? nodes.findLast((each) => each.members?.length < 3) : undefined;
      const siblings = nodes.filter(({ parent }) => parent === group?.id).reverse();
      const dependsOn = [...new Set(edges.flatMap((edge) => siblings[edge % siblings.length]?.id ?? []))];
      const id = `n${index}`;
      const members = GROUPS.includes(own) ? [] : undefined;
      nodes.push({
        id,
        ...own,
        ...(members && { members }),
        triggerRule,
        dependsOn,
        parent: group?.id,
        when: conditional ? undefined : WHEN,
      });
      group?.members.push(id);
    }
    const outer = nodes.filter(({ parent }) => !parent);
    return {
      shape: 'graph',
      nodes,
      rescuedBy,
      converge: converge ? { check: outer[gate % outer.length].id, maxRounds: 2, onExhaust } : undefined,
    };
  });
}

export function flows({ size, calls }) {
  const types = [
    'instruction',
    'shell',
    'gate',
    'gate',
    'decision',
    'review',
    'review',
    ...(calls ? ['sub_workflow', 'sub_workflow'] : []),
  ];
  const target = fc.oneof(fc.constant('following'), fc.nat(size));
  const step = fc.record({
    type: fc.constantFrom(...types),
    first: target,
    second: fc.nat(size),
    failure: fc.option(fc.nat(size), { freq: 2 }),
    maxIterations: fc.integer({ min: 1, max: 3 }),
  });
  return fc.array(step, { minLength: 1, maxLength: size, size: 'max' }).map((drawn) => {
    const ids = [...drawn.map((_, index) => `s${index}`), 'end'];
    const steps = drawn.map(({ type, first, second, failure, maxIterations }, index) => {
      const link = (label, to) => ({
        id: label,
        label,
        to: to === 'following' ? ids[index + 1] : ids[to % ids.length],
      });
      const two = { decision: ['A', 'B'], review: ['APPROVED', 'REVISE'] }[type];
      const transitions = two ? [link(two[0], first), link(two[1], second)] : [link('ON', first)];
      if (failure !== null && type !== 'gate') transitions.push(link('FAILURE', failure));
      const branches = ['A', 'B'].map((label) => ({ label, transitionId: label }));
      return {
        id: ids[index],
        type,
        transitions,
        maxIterations,
        branches,
        ...(type === 'sub_workflow' && { call: call('child') }),
      };
    });
    const start = { id: 'start', type: 'start', transitions: [{ id: 'ON', to: 's0' }] };
    return { shape: 'flow', steps: [start, ...steps, { id: 'end', type: 'end', transitions: [] }] };
  });
}
