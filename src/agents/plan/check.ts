import type { AgentLimits, Program, Site, Workflow } from '../../workflow/model.ts';
import type { Finding } from '../../workflow/source.ts';
import { agentLimitsOf, unitsOf } from '../../workflow/units.ts';
import { findProvider } from '../providers/find.ts';
import type { AgentContext } from '../types.ts';
import { candidatesFor } from './fallbacks.ts';
import type { Problem } from './plan.ts';

interface AgentUse {
  label: string;
  /** The map that holds its limits. */
  site: Site;
  limits: AgentLimits;
}

function agentUses(workflow: Workflow): AgentUse[] {
  return unitsOf(workflow).flatMap((unit): AgentUse[] => {
    const { id, site } = unit;
    const limits = agentLimitsOf(unit);
    if (!limits) return [];
    if ('type' in unit) return [{ label: `Step "${id}"`, site: { ...site, path: [...site.path, 'config'] }, limits }];
    return [{ label: id[0] === '\0' ? 'This node' : `Node "${id}"`, site, limits }];
  });
}

function siteOf(problem: Problem, use: AgentUse, workflow: Workflow): Site {
  const { key } = problem;
  if (key === 'fallback' && use.limits.fallback === undefined) return { file: workflow.file, path: [key] };
  const inherited = (key === 'provider' || key === 'model' || key === 'effort') && use.limits[key] === undefined;
  if (inherited && workflow[key] !== undefined) return { file: workflow.file, path: [key] };
  return key && !inherited ? { file: use.site.file, path: [...use.site.path, key] } : use.site;
}

function checkWorkflow(workflow: Workflow, context: AgentContext, isRun: boolean, hasBudget: boolean): Finding[] {
  // A problem that many nodes share, such as a missing provider, is told once.
  const shared = new Map<string, { problem: Problem; site: Site; labels: string[] }>();
  for (const use of agentUses(workflow)) {
    // What cannot be known yet is refused when the turn is taken.
    const isKnown = !use.limits.markers?.some(({ key }) => key === 'provider');
    const { first, fallbacks, problems: ofFallbacks } = candidatesFor(use.limits, workflow, context);
    const problems = [...(isKnown ? first.plan.problems : []), ...ofFallbacks];
    for (const { provider } of [first, ...fallbacks].map(({ plan }) => plan)) {
      if (!hasBudget || !provider || provider.capabilities.reports.includes('cost')) continue;
      const message = `the provider "${provider.name}" may report no cost, and the workflow's max_cost_usd counts only what is reported. Set max_agent_turns too`;
      problems.push({ code: 'cost-unreported', level: 'warning', message });
    }
    for (const problem of problems) {
      if (problem.level === 'absent' && !isRun) continue;
      const site = siteOf(problem, use, workflow);
      const key = JSON.stringify([problem.message, site === use.site || site.path]);
      const entry = shared.get(key) ?? { problem, site, labels: [] };
      entry.labels.push(use.label);
      shared.set(key, entry);
    }
  }
  return [...shared.values()].map(({ problem, site, labels }) => {
    const others = labels.length > 1 ? ` (and ${labels.length - 1} more)` : '';
    const isError = problem.level === 'invalid' || (isRun && problem.level !== 'warning');
    return {
      ...site,
      severity: isError ? 'error' : 'warning',
      code: problem.code,
      message: `${labels[0]}${others}: ${problem.message.replace(/[^?]$/, '$&.')}`,
    };
  });
}

/** A default that no node falls back on stops nothing today, and would as soon as one did. */
function unusedDefault(workflow: Workflow, context: AgentContext): Finding[] {
  if (!workflow.provider || agentUses(workflow).some(({ limits }) => limits.provider === undefined)) return [];
  const found = findProvider(workflow.provider, context);
  if (typeof found !== 'string') return [];
  const message = `The workflow: ${found}.`;
  return [{ file: workflow.file, path: ['provider'], severity: 'warning', code: 'unknown-provider', message }];
}

/** For `validate`, what would refuse a run is a warning, and an agent that is merely not installed is no finding. */
export function checkAgents(program: Program, context: AgentContext, purpose: 'validate' | 'run'): Finding[] {
  const { root, children } = program;
  return [root, ...Object.values(children)].flatMap((workflow) => [
    ...checkWorkflow(workflow, context, purpose === 'run', (workflow.maxCostUsd ?? root.maxCostUsd) !== undefined),
    ...unusedDefault(workflow, context),
  ]);
}
