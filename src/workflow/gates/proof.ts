// The gate proof over a workflow and its children. Nothing is worked out until it is asked for.

import type { Program, Workflow } from '../model.ts';
import { childNamed, childOf, unitsOf, workflowsOf } from '../units.ts';
import { flowProver } from './flow.ts';
import { graphProver } from './graph.ts';
import type { Breach, Prover } from './prover.ts';

export interface GateProof {
  /** How a node or step can start with no approval in its own workflow. */
  breachOf(workflow: Workflow, id: string): Breach | undefined;
  /** Whether an approval always comes first, in the workflow itself or in each that starts it. */
  isBehindGate(workflow: Workflow, id: string): boolean;
}

/** Calls `compute` once for each key. */
export function cached<Key, Value>(compute: (key: Key) => Value): (key: Key) => Value {
  const known = new Map<Key, Value>();
  return (key: Key): Value => {
    if (!known.has(key)) known.set(key, compute(key));
    return known.get(key) as Value;
  };
}

const proofs = new WeakMap<Program, GateProof>();

/** The program must have loaded with no error, so that no child starts itself. */
export function proveGates(program: Program): GateProof {
  const proof = proofs.get(program) ?? openProof(program);
  proofs.set(program, proof);
  return proof;
}

function openProof(program: Program): GateProof {
  const isOpen = cached((name: string): boolean => {
    const child = childNamed(program, name);
    return !child || proverOf(child).isOpen();
  });
  const proverOf = cached(
    (workflow: Workflow): Prover =>
      workflow.shape === 'graph' ? graphProver(workflow, isOpen) : flowProver(workflow, isOpen),
  );
  const breachesOf = cached((workflow: Workflow) => cached((id: string) => proverOf(workflow).breachOf(id)));
  const breachOf = (workflow: Workflow, id: string): Breach | undefined => breachesOf(workflow)(id);

  const isCovered = cached((workflow: Workflow): boolean => {
    if (workflow === program.root) return false;
    return workflowsOf(program).every((parent) =>
      unitsOf(parent).every((unit) => childOf(program, unit) !== workflow || isBehindGate(parent, unit.id)),
    );
  });
  function isBehindGate(workflow: Workflow, id: string): boolean {
    const breach = breachOf(workflow, id);
    return !breach || (!breach.repeat && isCovered(workflow));
  }
  return { breachOf, isBehindGate };
}
