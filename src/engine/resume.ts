import type { Workflow } from '../workflow/model.ts';
import type { Gates } from './approval/gates.ts';
import type { Choices } from './events.ts';
import { ResumeRefused } from './failure.ts';
import { planFlowResume } from './flow/resume.ts';
import { planGraphResume } from './graph/resume.ts';
import { allBegun, askForChoice, withoutChoice } from './irreversible.ts';
import type { ResumePlan } from './resume-plan.ts';
import { addressOf, namesAddress } from './scope.ts';
import type { ScopeState } from './state.ts';
import { memoryValues, type Value, writeTyped } from './value.ts';

/** What a resume would do. It records nothing, and throws `ResumeRefused` if it cannot be done. */
export function planResume(workflow: Workflow, state: ScopeState, from?: string): ResumePlan {
  if (workflow.shape !== state.shape) {
    throw new ResumeRefused(`"${workflow.name}" was a ${state.shape} and is now a ${workflow.shape}. Start a new run.`);
  }
  return workflow.shape === 'graph' ? planGraphResume(workflow, state, from) : planFlowResume(workflow, state, from);
}

/** The defaults of the inputs that the run lacks, which the file has declared since it began. */
function newDefaults({ name, inputs = {} }: Workflow, state: ScopeState): Record<string, Value> | undefined {
  const defaults = Object.entries(inputs).flatMap(([input, declared]): [string, Value][] => {
    if (Object.hasOwn(state.inputs, input)) return [];
    if (declared.default !== undefined) return [[input, writeTyped(memoryValues, declared.default)]];
    if (!declared.required) return [];
    throw new ResumeRefused(
      `"${name}" now requires the input "${input}", which this run was not given. Give it a default, or start a new run.`,
    );
  });
  return defaults.length > 0 ? Object.fromEntries(defaults) : undefined;
}

function requireChoices(plan: ResumePlan, choices: Choices): void {
  const unasked = withoutChoice(plan.again, choices);
  if (unasked.length > 0) throw new ResumeRefused(askForChoice(unasked));
}

/** Only an answer passes a gate or a question. */
function refuseAssumedGates(gates: Gates, { assumeDone }: Choices): void {
  const prefix = addressOf(gates.state.scope, '');
  const gate = assumeDone.find((address) => gates.awaitsAnswer(address.slice(prefix.length)));
  if (gate === undefined) return;
  throw new ResumeRefused(
    `"${gate}" is a gate or a question, or holds one that still needs its answer, so --assume-done cannot pass it. Resume without naming it, and answer when asked.`,
  );
}

/** Makes every check of a resume, and gives what it would do. */
export function admitResume(
  gates: Gates,
  workflow: Workflow,
  choices: Choices,
  from?: string,
): { plan: ResumePlan; defaults?: Record<string, Value> } {
  const plan = planResume(workflow, gates.state, from);
  refuseAssumedGates(gates, choices);
  requireChoices(plan, choices);
  return { plan, defaults: newDefaults(workflow, gates.state) };
}

/** Turns the names that a person typed into the addresses of nodes that have started. */
export function resolveChoices(state: ScopeState, typed: Choices): Choices {
  const stopped = [...state.nodes].filter(([, node]) => node.status === 'failed' || node.status === 'cancelled');
  const known = [...new Set([...allBegun(state), ...stopped.map(([id]) => addressOf(state.scope, id))])];
  const resolve = (name: string): string[] => {
    const found = known.filter((address) => namesAddress(name, address));
    if (found.length > 0) return found;
    const choices = known.length > 0 ? ` These are: ${known.slice(0, 20).join(', ')}.` : '';
    throw new ResumeRefused(
      `"${name}" is neither an irreversible node that has started nor one that failed.${choices}`,
    );
  };
  const choices = { rerun: typed.rerun.flatMap(resolve), assumeDone: typed.assumeDone.flatMap(resolve) };
  const both = choices.rerun.find((address) => choices.assumeDone.includes(address));
  if (both) throw new ResumeRefused(`"${both}" is named by both --rerun and --assume-done. Choose one.`);
  return choices;
}
