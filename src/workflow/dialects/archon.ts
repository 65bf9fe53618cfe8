import { isObject } from '../../expression/evaluate.ts';
import type { Builtin, Json } from '../../expression/types.ts';
import { type Fields, ON_KEY } from '../fields.ts';
import { rewriteArchonBody } from './archon-body.ts';
import { type FrontEnd, LENIENT, NATIVE } from './front-end.ts';

const BUILTINS: [string, Builtin][] = [
  ['USER_MESSAGE', 'ARGUMENTS'],
  ['WORKFLOW_ID', 'RUN_ID'],
  ['BASE_BRANCH', 'BASE_BRANCH'],
  ['DOCS_DIR', 'DOCS_DIR'],
  ['CONTEXT', 'CONTEXT'],
  ['EXTERNAL_CONTEXT', 'CONTEXT'],
  ['ISSUE_CONTEXT', 'CONTEXT'],
];

/** The file's first steps as nodes, so that the message shows its author their own workflow. */
function asNodes(steps: Json | undefined): string {
  const written = [steps]
    .flat()
    .flatMap((step) => (isObject(step) && typeof step.command === 'string' ? step.command : []));
  const commands = written.length > 0 ? written.slice(0, 3) : ['plan', 'implement'];
  const nodes = commands.map((command, index) => {
    const waits = index > 0 ? `\n    depends_on: [${commands[index - 1]}]` : '';
    return `  - id: ${command}\n    command: ${command}${waits}`;
  });
  return ['nodes:', ...nodes].join('\n');
}

function refuseOldForms(top: Fields): boolean {
  if (top.has('nodes')) return false;
  if (top.has('loop')) {
    const form = 'nodes:\n  - id: work\n    loop: { prompt: …, until: …, max_iterations: … }';
    const message = `Archon has removed the "loop:" at the top of a file. Move it and the prompt into a node:\n${form}`;
    top.error('loop', 'removed-steps', message, ON_KEY);
    return true;
  }
  if (!top.has('steps')) return false;
  const advice = 'Write "nodes:" instead, each with an id and the ids that it waits for';
  top.error(
    'steps',
    'removed-steps',
    `Archon has removed the "steps:" list. ${advice}:\n${asNodes(top.data.steps)}`,
    ON_KEY,
  );
  return true;
}

function adviseOnBundled(folder: 'commands' | 'workflows', name: string): string | undefined {
  if (!name.startsWith('archon-')) return undefined;
  return `If Archon bundles it, install its default ${folder} from a clone or the URL of its repository: tramline package add github:coleam00/Archon`;
}

export const ARCHON: FrontEnd = {
  ...NATIVE,
  dialect: 'archon',
  rescuedBy: [],
  join: 'all_done',
  builtins: new Map([...NATIVE.builtins, ...BUILTINS]),
  shorthands: true,
  continuesByDefault: true,
  stripsSignal: true,
  lenient: [...LENIENT, 'not-ancestor'],
  effortKey: 'modelReasoningEffort',
  agentDefaults: (prompt) => ({
    takesAliases: true,
    allTools: { named: ['WebSearch', 'WebFetch'].filter((tool) => prompt.includes(tool)) },
  }),
  refuses: refuseOldForms,
  adviseOnMissing: adviseOnBundled,
  rewriteBody: rewriteArchonBody,
};
