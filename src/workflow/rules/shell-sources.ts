import type { Reference, Template } from '../../expression/types.ts';
import type { GraphNode, Program, ShellVariable, Site, Step, Wait, Workflow } from '../model.ts';

/** Shell source in a workflow: a `bash` node, an `until_bash` or a `shell` step. */
export interface ShellSource {
  workflow: Workflow;
  unit: GraphNode | Step;
  site: Site;
  source: string;
  /** The variables through which it receives templates. */
  variables: ShellVariable[];
  /** It has a raw reference, so its syntax is not known until it runs. */
  partial?: boolean;
}

export function shellSourcesOf({ root, children }: Program): ShellSource[] {
  return [...new Set([root, ...Object.values(children)])].flatMap((workflow) =>
    workflow.shape === 'graph'
      ? workflow.nodes.flatMap((node) => ofNode(workflow, node))
      : workflow.steps.flatMap((step) => {
          const command = step.type === 'shell' ? step.command : checkOf(step.type === 'wait' ? step.wait : undefined);
          return command ? ofStep(workflow, step, command) : [];
        }),
  );
}

function checkOf<Command>(wait: Wait<Command> | undefined): Command | undefined {
  return wait && 'check' in wait.on ? wait.on.check : undefined;
}

function ofNode(workflow: Workflow, node: GraphNode): ShellSource[] {
  const body =
    node.kind === 'bash'
      ? node.body
      : 'until' in node
        ? node.until?.bash
        : checkOf(node.kind === 'wait' ? node.wait : undefined);
  if (!body) return [];
  const path = [...node.site.path, node.kind, ...(node.kind === 'bash' ? [] : ['until_bash'])];
  const env = Object.entries(node.env ?? {}).map(([name, value]) => ({ name, value }));
  const variables = [...body.variables, ...env];
  return [{ workflow, unit: node, site: { file: node.site.file, path }, source: body.source, variables }];
}

/** A quoted value behaves as a quoted variable would, so the command is given one for each. */
function ofStep(workflow: Workflow, step: Step, command: Template): ShellSource {
  const variables: ShellVariable[] = [];
  const read = (reference: Reference): string => {
    const name = `TRAMLINE_REF_${variables.length + 1}`;
    variables.push({ name, value: [reference] });
    return reference.quote === 'single' ? `'\${${name}}'` : `\${${name}}`;
  };
  return {
    workflow,
    unit: step,
    site: {
      file: step.site.file,
      path: [...step.site.path, 'config', step.type === 'wait' ? 'until_bash' : 'command'],
    },
    source: command.map((part) => (typeof part === 'string' ? part : read(part))).join(''),
    variables,
    partial: command.some((part) => typeof part !== 'string' && !part.quote),
  };
}
