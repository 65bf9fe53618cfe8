import type { AnyCommand } from './command.ts';

/** A command's one-line summary, which is null for an internal one, and its code, loaded only when it is called. */
type Entry = [summary: string | null, load: () => Promise<{ command: AnyCommand }>];

const memory =
  (name: keyof typeof import('./commands/memory.ts')): Entry[1] =>
  async () => ({
    command: (await import('./commands/memory.ts'))[name],
  });

const ENTRIES: Record<string, Entry> = {
  init: ['Write a first workflow into the project', () => import('./commands/init.ts')],
  list: ['List the workflows of the catalog', () => import('./commands/list.ts')],
  validate: ['Check workflows without running anything', () => import('./commands/validate.ts')],
  plan: ['Show what a workflow would do, without running anything', () => import('./commands/plan.ts')],
  test: ['Run workflow tests, with no agent and no command', () => import('./commands/test.ts')],
  eval: ['Measure a workflow with real agents, and compare its variants', () => import('./commands/eval.ts')],
  publish: ['Validate a draft and publish it', () => import('./commands/publish.ts')],
  schema: ['Print the JSON Schema of workflow files, for editors', () => import('./commands/schema.ts')],
  run: ['Run a workflow, by its name or its file', () => import('./commands/run.ts')],
  status: ['Show one run, or the recent ones', () => import('./commands/status.ts')],
  logs: ["Show a run's events, or all of one node's output", () => import('./commands/logs.ts')],
  explain: ['Say why a run or a node ended as it did', () => import('./commands/explain.ts')],
  changes: ['Print what a run or a node changed in the files, as a patch', () => import('./commands/changes.ts')],
  diff: ['Show what changed from one run to another', () => import('./commands/diff.ts')],
  stats: [
    "Show a workflow's success rate, time and cost, for each version and node",
    () => import('./commands/stats.ts'),
  ],
  approve: ['Approve an open gate and carry the run on', () => import('./commands/approve.ts')],
  reject: ['Reject an open gate', () => import('./commands/reject.ts')],
  answer: ['Answer an open question and carry the run on', () => import('./commands/answer.ts')],
  signal: ['Send a run an event that it waits for, and carry it on', () => import('./commands/signal.ts')],
  wake: ['Carry on each sleeping run whose time has come', () => import('./commands/wake.ts')],
  resume: ['Continue a failed or cancelled run', () => import('./commands/resume.ts')],
  fork: ['Start a new run from a node of another, in a new worktree', () => import('./commands/fork.ts')],
  undo: ['Revert what an ended run changed in the files', () => import('./commands/undo.ts')],
  apply: ["Merge a worktree run's changes into your checkout", () => import('./commands/apply.ts')],
  cancel: ['Cancel a run', () => import('./commands/cancel.ts')],
  enable: ["Let a workflow's triggers start runs", () => import('./commands/enable.ts')],
  disable: ["Stop a workflow's triggers", () => import('./commands/disable.ts')],
  triggers: ['List the enabled triggers of every project', () => import('./commands/triggers.ts')],
  'triggers history': [
    'Show what became of each occasion of a trigger',
    () => import('./commands/triggers-history.ts'),
  ],
  'triggers fire': ['Try a trigger now', () => import('./commands/triggers-fire.ts')],
  connect: ['Register the MCP server with an agent, for this project', () => import('./commands/connect.ts')],
  mcp: ['Serve MCP on stdio, for the agent in a chat', () => import('./commands/mcp.ts')],
  serve: ['Serve the browser app, the HTTP API and MCP over HTTP', () => import('./commands/serve.ts')],
  login: ['Print a link that signs one browser in', () => import('./commands/login.ts')],
  'token create': ['Make an API token', () => import('./commands/token-create.ts')],
  'token list': ['List the API tokens and the signed-in browsers', () => import('./commands/token-list.ts')],
  'token revoke': ['Revoke an API token, or sign a browser out', () => import('./commands/token-revoke.ts')],
  'service install': ['Keep serve running, with systemd or launchd', () => import('./commands/service-install.ts')],
  'service status': ['Say whether the service is running', () => import('./commands/service-status.ts')],
  'service uninstall': ['Stop the service and remove it', () => import('./commands/service-uninstall.ts')],
  worker: ['Run nodes for a Temporal cluster', () => import('./commands/worker.ts')],
  doctor: ['Say what is missing and how to fix it', () => import('./commands/doctor.ts')],
  prune: ['Delete one run or all old ones, with their worktrees', () => import('./commands/prune.ts')],
  'memory list': ['List what runs have learned in this project', memory('list')],
  'memory search': ['Show what a recall would give for a text', memory('search')],
  'memory add': ['Add an entry to the memory, approved at once', memory('add')],
  'memory approve': ['Let runs recall an entry, edited if need be', memory('approve')],
  'memory reject': ['Keep an entry from being recalled, or drafted again', memory('reject')],
  'memory forget': ['Delete an entry of the memory', memory('forget')],
  'package add': ['Install workflows from npm, a git URL or a path', () => import('./commands/package-add.ts')],
  'package list': ['List the installed packages', () => import('./commands/package-list.ts')],
  'package remove': ['Remove an installed package', () => import('./commands/package-remove.ts')],
  'workflow list': ['The same as list', () => import('./commands/list.ts')],
  'workflow validate': ['The same as validate', () => import('./commands/validate.ts')],
  'workflow run': ["Run a workflow, with keelson's flags", () => import('./commands/workflow-run.ts')],
  'workflow status': ['The same as status', () => import('./commands/status.ts')],
  'workflow resume': ['The same as resume', () => import('./commands/resume.ts')],
  'workflow respond': ['Approve an open gate with a text', () => import('./commands/workflow-respond.ts')],
  _detached: [null, () => import('./commands/detached.ts')],
};

export const COMMANDS: ReadonlyMap<string, Entry> = new Map(Object.entries(ENTRIES));
