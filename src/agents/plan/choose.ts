import type { AgentLimits } from '../../workflow/model.ts';
import { ruleText } from '../permissions/rules.ts';
import type { AgentChoice, AgentContext, AgentDefaults } from '../types.ts';
import { planTurn } from './plan.ts';

export function chooseAgent(limits: AgentLimits, defaults: AgentDefaults, context: AgentContext): AgentChoice {
  const plan = planTurn(limits, defaults, context);
  const messages = (warnings: boolean): string[] =>
    plan.problems.filter((problem) => (problem.level === 'warning') === warnings).map((problem) => problem.message);
  const { deniedTools } = context.floor;
  const toolsFrom = [
    limits.allowedTools ? "the node's allowed_tools" : 'the default tools',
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
