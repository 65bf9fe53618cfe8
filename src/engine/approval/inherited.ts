// What a node takes from the top of its file, or of a file above it. A node's own digest covers only its text.
import { type Confinement, confinementAtTop, confinementIn, performs, startedBy } from '../../workflow/confinement.ts';
import type { Program, Workflow } from '../../workflow/model.ts';
import { agentLimitsOf, childOf, type Unit, unitsOf } from '../../workflow/units.ts';
import { digestOf } from '../digest.ts';
import type { Inherited } from '../events.ts';
import { callersOf } from '../scope.ts';
import { hasIrreversible } from './units.ts';

const AGENT_DEFAULTS = ['provider', 'model', 'effort', 'fallback'] as const;

/** The loader has already put a file's `errexit` into each piece of shell source. */
function hasErrexit(unit: Unit): boolean {
  if ('wait' in unit) return 'check' in unit.wait.on && 'errexit' in unit.wait.on.check;
  const shell = 'body' in unit ? unit.body : 'until' in unit ? unit.until?.bash : unit;
  return shell !== undefined && 'errexit' in shell && shell.errexit === true;
}

/** Gives nothing for a node that starts no process, turn or child. */
function settingsOf(program: Program, workflow: Workflow, unit: Unit, top: Confinement): object | undefined {
  const child = childOf(program, unit);
  if (!child && !performs(unit)) return undefined;
  const confinement = confinementIn(workflow, unit, top);
  const limits = agentLimitsOf(unit);
  return {
    dialect: ('dialect' in unit && unit.dialect) || workflow.dialect,
    sandbox: confinement.sandbox,
    errexit: hasErrexit(unit),
    agent: limits && [...AGENT_DEFAULTS.map((key) => limits[key] ?? workflow[key]), limits.thinking],
    child: child && digestsIn(program, child, confinementAtTop(child, [unit, confinement])),
  };
}

/** By the sandbox at the workflow's top, so that a fan-out works them out once. */
const known = new WeakMap<Workflow, Map<string, Inherited>>();

function digestsIn(program: Program, workflow: Workflow, top: Confinement): Inherited {
  const byTop = known.get(workflow) ?? new Map<string, Inherited>();
  known.set(workflow, byTop);
  const key = JSON.stringify(top);
  const digests =
    byTop.get(key) ??
    unitsOf(workflow).flatMap((unit): Inherited => {
      const settings = settingsOf(program, workflow, unit, top);
      return settings ? [[unit.id, digestOf(JSON.stringify(settings))]] : [];
    });
  byTop.set(key, digests);
  return digests;
}

/** For the nodes of one scope. Only the approval check reads it, so a program with nothing irreversible has none. */
export function inheritedIn(program: Program, scope: string): Inherited | undefined {
  if (!hasIrreversible(program, program.root)) return undefined;
  const { workflow, top } = startedBy(program, callersOf(scope));
  return digestsIn(program, workflow, top);
}
