// Where one workflow starts or includes another, and whether it gives the inputs that the other declares.
import type { JsonObject } from '../expression/types.ts';
import { bindInputs } from './inputs.ts';
import type { ChildCall, Site, Step, Workflow, WorkflowNode } from './model.ts';
import type { Finding } from './source.ts';
import { didYouMean } from './suggest.ts';

export interface Use {
  call: ChildCall;
  /** Where the other workflow is named. */
  site: Site;
  /** The key beside it that gives the inputs. */
  inputsKey: 'with' | 'inputMapping';
  /** The node or step that starts it. */
  unit?: WorkflowNode | Step;
}

const below = ({ file, path }: Site, ...keys: string[]): Site => ({ file, path: [...path, ...keys] });

export function callsOf(workflow: Workflow): Use[] {
  if (workflow.shape === 'flow') {
    return workflow.steps.flatMap((step): Use[] =>
      'call' in step
        ? [{ call: step.call, site: below(step.site, 'config', 'workflowId'), inputsKey: 'inputMapping', unit: step }]
        : [],
    );
  }
  return workflow.nodes
    .filter((node) => node.kind === 'workflow')
    .map((node) => ({ call: node.call, site: below(node.site, 'workflow'), inputsKey: 'with', unit: node }));
}

export function checkInputs(
  { call, site, inputsKey, unit }: Use,
  { inputs: declared }: Pick<Workflow, 'inputs'>,
  findings: Finding[],
): void {
  if (!declared) return;
  const error = (message: string, name?: string): void => {
    const path = name === undefined ? site.path : [...site.path.slice(0, -1), inputsKey, name];
    findings.push({ severity: 'error', code: 'child-input', message, file: site.file, path });
  };
  const item = unit && 'fanOut' in unit ? unit.fanOut?.as : undefined;
  const given = [...Object.keys({ ...call.inputs, ...call.literals }), ...(item === undefined ? [] : [item])];
  const names = Object.keys(declared);
  for (const name of given.filter((name) => !names.includes(name))) {
    const hint = didYouMean(name, names) || ` It takes: ${names.join(', ') || 'none'}.`;
    error(`"${call.workflow}" has no input "${name}".${hint}`, name === item ? undefined : name);
  }
  const literalText = Object.entries(call.inputs).filter(([, parts]) =>
    parts.every((part) => typeof part === 'string'),
  );
  const known: JsonObject = {
    ...Object.fromEntries(literalText.map(([name, parts]) => [name, parts.join('')])),
    ...call.literals,
  };
  for (const [name, declaration] of Object.entries(declared)) {
    if (Object.hasOwn(known, name)) {
      const [problem] = bindInputs({ [name]: declaration }, { [name]: known[name] ?? null }).problems;
      if (problem) error(`For "${call.workflow}": ${problem}`, name);
    } else if (declaration.required && declaration.default === undefined && !given.includes(name)) {
      error(`"${call.workflow}" requires the input "${name}". Give it under "${inputsKey}".`);
    }
  }
}

const isParallel = (unit: Use['unit']): boolean => !!unit && ('fanOut' in unit || 'maxParallel' in unit);

/** A child works in its root's checkout and publishes nothing, whatever its own file asks for. */
export function checkKeysOfARun(
  { call, site, unit }: Use,
  child: Workflow,
  root: Pick<Workflow, 'worktree'>,
  findings: Finding[],
): void {
  const note = (key: string, instead: string): void => {
    const message = `The "${key}" of "${call.workflow}" is not honoured when it is a child. ${instead}.`;
    findings.push({ ...site, severity: 'warning', code: 'unhonoured-key', message });
  };
  if (child.worktree.enabled === true && !unit?.worktree && (root.worktree.enabled === false || isParallel(unit)))
    note('worktree', 'Write "worktree: true" on the node that starts it, and each child gets its own');
  if (child.snapshot !== undefined) note('snapshot', 'Only a run of its own publishes that key');
}
