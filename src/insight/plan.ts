import { chooseAgent } from '../agents/plan/choose.ts';
import { candidatesFor } from '../agents/plan/fallbacks.ts';
import type { AgentContext } from '../agents/types.ts';
import { findNamedFile } from '../runtime/named-files.ts';
import { present } from '../workflow/fields.ts';
import type { AgentLimits, ChildCall, Program, ScriptNode, Workflow } from '../workflow/model.ts';
import type { LoadContext } from '../workflow/source.ts';
import { childNamed, workflowsOf } from '../workflow/units.ts';
import { planNode, planStep, type Surroundings } from './plan-nodes.ts';
import { confinementPlanner } from './plan-sandbox.ts';
import { turnCounter } from './plan-turns.ts';
import type { Plan, PlanAgent, PlanWorkflow } from './plan-types.ts';

/** What a run of the program would do. Nothing is run. */
export function planOf(program: Program, agents: AgentContext, files: LoadContext): Omit<Plan, 'diagnostics'> {
  const turnsOf = turnCounter(program);
  const confinementOf = confinementPlanner(program, agents.floor);

  function describe(workflow: Workflow): PlanWorkflow {
    const around: Surroundings = {
      chooseAgent(limits: AgentLimits): PlanAgent {
        const { warnings: _warnings, refusals: _refusals, ...choice } = chooseAgent(limits, workflow, agents);
        const { fallbacks } = candidatesFor(limits, workflow, agents);
        const fallback = fallbacks.map(({ plan }) => ({ provider: plan.providerName, model: plan.model.model }));
        return { ...choice, ...(fallback.length > 0 && { fallback }), onQuota: limits.onQuota ?? workflow.onQuota };
      },
      findScript: (node: ScriptNode): { file: string; text: string } | undefined =>
        findNamedFile(files.findResource, workflow, node, { kind: 'scripts', name: node.name ?? '' }),
      childName: ({ workflow: name }: ChildCall): string => childNamed(program, name)?.name ?? name,
      viaPerson: agents.floor.via === 'person',
    };
    const turns = turnsOf(workflow);
    const nodes =
      workflow.shape === 'graph'
        ? workflow.nodes.map((node) => ({ ...planNode(node, workflow, around), ...confinementOf(node) }))
        : workflow.steps.map((step) => ({ ...planStep(step, around), ...confinementOf(step) }));
    return {
      workflow: workflow.name,
      description: workflow.description,
      shape: workflow.shape,
      file: workflow.file,
      definitionHash: workflow.hash,
      setup: workflow.worktree.setup ?? (workflow === program.root ? agents.config.worktree?.setup : undefined),
      maxAgentTurns: typeof turns === 'number' ? turns : null,
      maxAgentTurnsReason: typeof turns === 'string' ? turns : null,
      limits: {
        agentTurns: workflow.maxAgentTurns,
        costUsd: workflow.maxCostUsd ?? null,
        steps: workflow.shape === 'flow' ? workflow.maxSteps : null,
      },
      nodes: nodes.map(present),
    };
  }

  // A flow that is started by both its name and its id is still one child.
  const children = new Map(
    workflowsOf(program)
      .slice(1)
      .map((child) => [child.file, child]),
  );
  return { ...describe(program.root), children: [...children.values()].map(describe) };
}
