import type { AgentLimits, Program } from '../../workflow/model.ts';
import { agentLimitsOf, unitsOf, workflowsOf } from '../../workflow/units.ts';
import { ruleText } from '../permissions/rules.ts';
import type { AgentChoice, AgentContext, AgentDefaults } from '../types.ts';
import { planTurn } from './plan.ts';

export function chooseAgent(limits: AgentLimits, defaults: AgentDefaults, context: AgentContext): AgentChoice {
  const plan = planTurn(limits, defaults, context);
  const messages = (warnings: boolean): string[] =>
    plan.problems.filter((problem) => (problem.level === 'warning') === warnings).map((problem) => problem.message);
  const { deniedTools } = context.floor;
  const toolsFrom = [
    limits.allowedTools
      ? "the node's allowed_tools"
      : limits.allTools
        ? "all of its agent's tools"
        : 'the default tools',
    ...(limits.deniedTools?.length ? [`less its denied_tools (${limits.deniedTools.join(', ')})`] : []),
    ...(deniedTools.length > 0 ? [`less the operator's denylist (${deniedTools.join(', ')})`] : []),
  ];
  return {
    provider: plan.providerName,
    providerFrom: plan.providerFrom,
    model: plan.model.model,
    modelFrom: plan.model.from,
    tools: plan.grant.allowed.map(ruleText),
    toolsFrom: toolsFrom.join(', '),
    warnings: messages(true),
    refusals: messages(false),
  };
}

/** The models that a program's nodes will ask for, each once, as `provider/model` or as a provider with its default. */
export function chosenModels(program: Program, context: AgentContext): string[] {
  const chosen = workflowsOf(program).flatMap((workflow) =>
    unitsOf(workflow).flatMap((unit) => {
      const limits = agentLimitsOf(unit);
      if (!limits) return [];
      const { providerName, model } = planTurn(limits, workflow, context);
      return [providerName, model.model].filter(Boolean).join('/');
    }),
  );
  return [...new Set(chosen)];
}
