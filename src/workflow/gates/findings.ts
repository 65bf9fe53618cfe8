import type { GraphNode, Program, Step, Workflow } from '../model.ts';
import type { Finding } from '../source.ts';
import { childOf, unitsOf, workflowsOf } from '../units.ts';
import { cached, proveGates } from './proof.ts';
import type { Breach } from './prover.ts';

interface Exposure {
  unit: GraphNode | Step;
  breach: Breach;
  /** The irreversible one, where `unit` only starts the child that holds it. */
  inner?: string;
}

export function ungatedFindings(program: Program): Finding[] {
  const proof = proveGates(program);

  // A step whose child relies on a gate above it needs that gate just as if it were irreversible itself.
  const exposuresOf = cached((workflow: Workflow): Exposure[] =>
    unitsOf(workflow).flatMap((unit) => {
      const child = childOf(program, unit);
      const inner = child && !unit.irreversible ? reliantIn(child) : undefined;
      const breach = (unit.irreversible || inner) && proof.breachOf(workflow, unit.id);
      return breach ? [{ unit, breach, inner }] : [];
    }),
  );
  const reliantIn = cached((child: Workflow): string | undefined => {
    const exposure = exposuresOf(child).find(({ breach }) => !breach.repeat);
    return exposure && (exposure.inner ?? `"${exposure.unit.id}" of "${child.name}"`);
  });

  return workflowsOf(program).flatMap((workflow) =>
    exposuresOf(workflow)
      .filter(({ breach }) => workflow === program.root || breach.repeat)
      .map((exposure) => findingOf(workflow, exposure)),
  );
}

function findingOf({ shape }: Workflow, { unit, breach, inner }: Exposure): Finding {
  const what = inner ? `"${unit.id}" leads to the irreversible ${inner}` : `"${unit.id}" is irreversible`;
  const can = breach.unproved ? 'may be able to' : 'can';
  const gate = shape === 'graph' ? 'an approval' : 'a gate';
  const how = breach.repeat ? 'start again with no gate since its last visit' : `start without ${gate}`;
  const fix =
    shape === 'graph'
      ? 'Make it depend on an approval, under the default trigger_rule.'
      : 'Put a gate step on every route to it.';
  const { file, path } = unit.site;
  const message = `${what}, and ${can} ${how}. ${breach.example} ${fix}`;
  return {
    severity: 'error',
    code: 'ungated-irreversible',
    message,
    file,
    path: inner ? path : [...path, 'irreversible'],
    onKey: true,
  };
}
