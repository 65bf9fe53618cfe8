// The one declaration of what each kind of provider can do. Warnings, refusals, `doctor` and the docs read it.

/** What a file can ask of a provider, by the words that name it to the user. */
export const FEATURES = {
  tools: 'allowed_tools and denied_tools',
  patterns: 'tool patterns',
  mcp: 'mcp',
  mcpTools: 'single tools of an MCP server',
  effort: 'effort',
  maxCostUsd: 'max_cost_usd',
  settingSources: 'settingSources',
  hooks: 'hooks',
  skills: 'skills',
  agents: 'agents',
  thinking: 'thinking',
} as const;

export type Feature = keyof typeof FEATURES;
export type Tier = 'fast' | 'balanced' | 'deep';
export type AcpType = 'gemini' | 'opencode' | 'copilot' | 'pi' | 'acp';
export type ProviderType = 'claude' | 'codex' | AcpType | 'openai-compatible';

export interface Capabilities {
  /** The executable that is looked for on the PATH, and how to get it. */
  program?: { name: string; install: string };
  /** Followed by a session's id, the command with which a person takes that conversation over. */
  takeOver?: string;
  honours: Feature[];
  reports: ('model' | 'tokens' | 'cost')[];
  /** Tools that it has beyond the default six. */
  extraTools: string[];
  /** Tools that it cannot give without another. */
  ties?: { tools: string[]; needs: string; why: string }[];
  tiers?: Record<Tier, string>;
}

/** In the order in which they are looked for on the PATH. */
export const CAPABILITIES: Record<ProviderType, Capabilities> = {
  claude: {
    program: { name: 'claude', install: 'npm install -g @anthropic-ai/claude-code' },
    takeOver: 'claude --resume',
    honours: Object.keys(FEATURES) as Feature[],
    reports: ['model', 'tokens', 'cost'],
    extraTools: [
      ...['WebFetch', 'WebSearch', 'Agent', 'Skill', 'NotebookEdit', 'TodoWrite', 'TaskCreate', 'TaskGet', 'TaskList'],
      ...['TaskUpdate', 'TaskOutput', 'TaskStop', 'LSP', 'ToolSearch', 'AskUserQuestion', 'EnterPlanMode'],
      ...['ExitPlanMode', 'EnterWorktree', 'ExitWorktree', 'ListMcpResourcesTool', 'ReadMcpResourceTool'],
    ],
    tiers: { fast: 'haiku', balanced: 'sonnet', deep: 'opus' },
  },
  codex: {
    program: { name: 'codex', install: 'npm install -g @openai/codex' },
    takeOver: 'codex resume',
    honours: ['tools', 'mcp', 'mcpTools', 'effort'],
    reports: ['tokens'],
    extraTools: ['WebSearch'],
    ties: [
      { tools: ['Read', 'Glob', 'Grep'], needs: 'Bash', why: 'it reads files only through its shell' },
      { tools: ['Edit'], needs: 'Write', why: 'one tool of its own does both' },
      { tools: ['Write'], needs: 'Edit', why: 'one tool of its own does both' },
    ],
  },
  gemini: {
    program: { name: 'gemini', install: 'npm install -g @google/gemini-cli' },
    takeOver: 'gemini --resume',
    honours: ['tools', 'mcp'],
    reports: ['tokens'],
    extraTools: ['WebFetch', 'WebSearch'],
  },
  opencode: {
    program: { name: 'opencode', install: 'npm install -g opencode-ai' },
    takeOver: 'opencode --session',
    honours: ['tools', 'mcp'],
    reports: ['tokens', 'cost'],
    extraTools: ['WebFetch', 'WebSearch', 'TodoWrite'],
    ties: [
      { tools: ['Edit'], needs: 'Write', why: 'one permission covers both' },
      { tools: ['Write'], needs: 'Edit', why: 'one permission covers both' },
    ],
  },
  copilot: {
    program: { name: 'copilot', install: 'npm install -g @github/copilot' },
    takeOver: 'copilot --resume',
    honours: ['tools', 'mcp', 'effort'],
    reports: ['tokens'],
    extraTools: ['WebFetch'],
  },
  pi: {
    program: { name: 'pi-acp', install: 'npm install -g @earendil-works/pi-coding-agent pi-acp' },
    takeOver: 'pi --session',
    honours: ['tools', 'effort'],
    reports: ['model', 'tokens', 'cost'],
    extraTools: [],
  },
  acp: { honours: ['mcp'], reports: [], extraTools: [] },
  'openai-compatible': {
    // It reads no settings, so there is nothing for `settingSources` to narrow.
    honours: ['tools', 'patterns', 'mcp', 'mcpTools', 'effort', 'settingSources'],
    reports: ['model', 'tokens'],
    extraTools: [],
  },
};

export const PROVIDER_TYPES = Object.keys(CAPABILITIES) as ProviderType[];
