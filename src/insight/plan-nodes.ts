// One node or step, as a reviewer needs to see it.

import { writeJson } from '../expression/json.ts';
import type { Condition, Template } from '../expression/types.ts';
import { written } from '../expression/written.ts';
import type {
  AgentLimits,
  ChildCall,
  Graph,
  GraphNode,
  PromptSource,
  ScriptNode,
  ShellBody,
  Step,
  Until,
} from '../workflow/model.ts';
import type { PlanAgent, PlanCommand, PlanGate, PlanNode } from './plan-types.ts';
import { after, type Detail, questionDetails, waitDetails } from './plan-waits.ts';

/** What the plan needs from outside the node. */
export interface Surroundings {
  chooseAgent(limits: AgentLimits): PlanAgent;
  findScript(node: ScriptNode): { file: string; text: string } | undefined;
  childName(call: ChildCall): string;
  /** The floor asks for a person at every gate. */
  viaPerson: boolean;
}

type Part = Partial<Pick<PlanNode, 'commands' | 'gate'>> & {
  limits?: AgentLimits;
  call?: ChildCall;
  details?: Detail[];
};

function conditionText(condition: Condition, nested = false): string {
  if (condition.kind === 'malformed') return `never: ${condition.problem}`;
  if (condition.kind === 'compare')
    return `${condition.written} ${condition.operator} ${JSON.stringify(condition.right)}`;
  const isAnd = condition.kind === 'and';
  const text = condition.terms.map((term) => conditionText(term, isAnd)).join(isAnd ? ' && ' : ' || ');
  return nested && !isAnd ? `(${text})` : text;
}

function gateOf(message: Template, viaPerson: boolean): PlanGate {
  return { message: written(message), via: viaPerson ? 'person' : 'any' };
}

function assignments(label: string, values: Record<string, Template> = {}): Detail[] {
  return Object.entries(values).map(([name, value]) => [label, `${name} = ${written(value)}`]);
}

/** The source holds these variables in place of the references that were written. */
const stopping = (errexit: boolean | undefined): Detail => ['stops', errexit && 'at the first command that fails'];

function bodyDetails(body: ShellBody | undefined): Detail[] {
  const reads = body?.variables.map(({ name, value }): Detail => ['reads', `${name} = ${written(value)}`]) ?? [];
  return [...reads, stopping(body?.errexit)];
}

function promptFile(prompt: PromptSource): Detail {
  return ['prompt', 'command' in prompt && `the command file "${prompt.command}"`];
}

function repetition({ signal, bash, maxIterations, gateMessage }: Until, around: Surroundings): Part {
  const tests = [signal !== undefined && `the signal ${signal}`, bash && 'until_bash passes'].filter(Boolean);
  return {
    commands: bash && [{ kind: 'until_bash', text: bash.source }],
    gate: gateMessage && gateOf(gateMessage, around.viaPerson),
    details: [['repeats', `up to ${maxIterations} times, until ${tests.join(' or ')}`], ...bodyDetails(bash)],
  };
}

function nodePart(node: GraphNode, around: Surroundings): Part {
  switch (node.kind) {
    case 'prompt':
    case 'command':
      return { limits: node.agent.limits, details: [promptFile(node.prompt)] };
    case 'loop': {
      const { details = [], ...loop } = repetition(node.until, around);
      return { ...loop, limits: node.agent.limits, details: [promptFile(node.prompt), ...details] };
    }
    case 'bash':
      return { commands: [{ kind: 'bash', text: node.body.source }], details: bodyDetails(node.body) };
    case 'script': {
      const source = node.name === undefined ? { text: node.body.source } : (around.findScript(node) ?? { text: null });
      const details: Detail[] = [['script', node.name], ['installs', node.deps.join(', ')], ...bodyDetails(node.body)];
      return { commands: [{ kind: node.runtime, ...source }], details };
    }
    case 'approval': {
      const { onReject } = node;
      const gate = gateOf(node.message, node.viaPerson || around.viaPerson);
      const timeout: Detail = ['timeout', after(node.answerWithinMs, 'fails')];
      if (!onReject) return { gate, details: [timeout] };
      const rework = 'rerun' in onReject ? `repeats from ${onReject.rerun}` : 'takes an agent turn';
      const details: Detail[] = [['rejected', `${rework} and asks again; rejection ${onReject.maxAttempts} cancels`]];
      return { gate, details: [...details, timeout], limits: 'agent' in onReject ? onReject.agent.limits : undefined };
    }
    case 'apply':
      return {
        details: [['applies', `the changes of ${node.from}${node.item ? `, item ${written(node.item)}` : ''}`]],
      };
    case 'ask':
      return { details: questionDetails(node, around) };
    case 'wait': {
      const body = 'check' in node.wait.on ? node.wait.on.check : undefined;
      const details = [...waitDetails(node.wait, node.timeoutMs), ...bodyDetails(body)];
      return { commands: body && [{ kind: 'until_bash', text: body.source }], details };
    }
    case 'cancel':
      return { details: [['cancels', `the ${node.scope}: ${written(node.reason)}`]] };
    case 'workflow': {
      const { call, fanOut } = node;
      return { call, details: [['for each', fanOut && `${written(fanOut.items)}, ${fanOut.maxParallel} at a time`]] };
    }
    case 'include':
    case 'loop_group':
      return node.until ? repetition(node.until, around) : {};
  }
}

function stepPart(step: Step, around: Surroundings): Part {
  switch (step.type) {
    case 'instruction':
    case 'decision':
    case 'review': {
      const details: Detail[] = [
        ['reviews', step.type === 'review' && `${step.reviews}, up to ${step.maxIterations} times`],
        ['default', step.type === 'decision' && step.branches.find(({ isDefault }) => isDefault)?.label],
        ['follows', step.instructionFiles.map((id) => `instructions/${id}.md`).join(', ')],
      ];
      return { limits: step.limits, details };
    }
    case 'shell': {
      const capture = step.captureToFile;
      const details: Detail[] = [['writes', Array.isArray(capture) && written(capture)], stopping(step.errexit)];
      return { commands: [{ kind: 'shell', text: written(step.command) }], details };
    }
    case 'gate':
      return {
        gate: gateOf(step.message, step.viaPerson || around.viaPerson),
        details: [['timeout', after(step.answerWithinMs, 'fails')]],
      };
    case 'ask':
      return { details: questionDetails(step, around) };
    case 'wait': {
      const { on } = step.wait;
      const commands: PlanCommand[] = 'check' in on ? [{ kind: 'until_bash', text: written(on.check) }] : [];
      return { commands, details: waitDetails(step.wait, step.timeoutMs) };
    }
    case 'set_variable':
      return { details: [['sets', `${step.variable} = ${written(step.value)}`]] };
    case 'create_task_list':
      return { details: [['lists', `${step.list} = ${written(step.source)}`]] };
    case 'sub_workflow':
      return { call: step.call };
    case 'execute_task_list':
      return {
        call: step.call,
        details: [
          [
            'for each',
            `task of ${step.list ? `the list "${step.list}"` : 'the latest list'}, ${step.maxParallel} at a time`,
          ],
        ],
      };
    case 'stop':
      return { details: [['cancels', step.message ? `the run: ${written(step.message)}` : 'the run']] };
    case 'start':
    case 'end':
    case 'get_next_task':
    case 'complete_task':
      return {};
  }
}

function worktreeDetail({ worktree }: GraphNode | Step): Detail {
  return ['worktree', worktree && `its own, and the changes are ${worktree.merge ? 'merged back' : 'kept aside'}`];
}

function memoryDetails({ memory }: GraphNode | Step): Detail[] {
  const { recall, writebacks = [] } = memory ?? {};
  const which = recall?.limits.pending ? 'approved and unreviewed' : 'approved';
  return [
    ['recalls', recall && `${which} entries for: ${written(recall.query)}`],
    ...writebacks.map(
      ({ entryType, content, on }): Detail => ['drafts', `${entryType} (on: ${on}): ${written(content)}`],
    ),
  ];
}

function assemble(
  { commands = [], gate, limits, call, details = [] }: Part,
  more: Detail[],
  around: Surroundings,
): Pick<PlanNode, 'agent' | 'commands' | 'gate' | 'child' | 'details'> {
  const hooks: PlanCommand[] = limits?.hooks ? [{ kind: 'hooks', text: JSON.stringify(limits.hooks) }] : [];
  const agent = limits && around.chooseAgent(limits);
  const fallbacks = agent?.fallback?.map(({ provider, model }) => [provider, model].filter(Boolean).join('/'));
  const all: Detail[] = [
    ['fallback', fallbacks?.join(', then ')],
    ['on quota', agent?.onQuota === 'wait' && 'waits until it is reset, for at most 8 days'],
    ...details,
    ['mcp', limits?.mcp && `starts the servers in ${limits.mcp}`],
    ...assignments('with', call?.inputs),
    ...Object.entries(call?.literals ?? {}).map(([name, value]): Detail => ['with', `${name} = ${writeJson(value)}`]),
    ['input', call?.arguments && written(call.arguments)],
    ...more,
  ];
  return {
    agent,
    commands: [...commands, ...hooks],
    gate,
    child: call && around.childName(call),
    details: all.flatMap(([label, text]) => (text ? [{ label, text }] : [])),
  };
}

export function planNode(node: GraphNode, { converge }: Graph, around: Surroundings): PlanNode {
  const { id, kind, parent, dependsOn, triggerRule, when, cwd, env } = node;
  const part = nodePart(node, around);
  const more: Detail[] = [
    ['cwd', cwd && written(cwd)],
    ...assignments('env', env),
    worktreeDetail(node),
    ...memoryDetails(node),
  ];
  if (converge?.check === id) {
    more.push(['converges', `repeats with its ancestors until it succeeds, up to ${converge.maxRounds} rounds`]);
    if (converge.onExhaust === 'approval')
      part.gate ??= gateOf(['Go on, though no round succeeded?'], around.viaPerson);
  }
  const place = { parent, dependsOn, triggerRule, when: when && conditionText(when) };
  return { id, kind, ...place, irreversible: node.irreversible ?? false, ...assemble(part, more, around) };
}

export function planStep(step: Step, around: Surroundings): PlanNode {
  const { id, name, type: kind, irreversible = false } = step;
  // A decision's transition is known by its branch, which need not share its label.
  const branches = new Map(
    step.type === 'decision' ? step.branches.map((each) => [each.transitionId, each.label]) : [],
  );
  const next = step.transitions.map(({ id: link, to, label }) => ({ to, label: label ?? branches.get(link) }));
  return {
    id,
    name,
    kind,
    next,
    irreversible,
    ...assemble(stepPart(step, around), [worktreeDetail(step), ...memoryDetails(step)], around),
  };
}
