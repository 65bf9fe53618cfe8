// The variables that a host agent is told to pass on to our server, for the nodes and agents that it starts.
// Codex gives a server only those that are named, and Gemini CLI withholds any that looks like a credential.

export const CREDENTIALS: string[] = [
  ...['GH_TOKEN', 'GITHUB_TOKEN', 'GH_ENTERPRISE_TOKEN', 'SSH_AUTH_SOCK', 'NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE'],
  ...['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN', 'CLAUDE_CODE_OAUTH_TOKEN', 'OPENAI_API_KEY', 'CODEX_API_KEY'],
  ...['GEMINI_API_KEY', 'GOOGLE_API_KEY', 'COPILOT_GITHUB_TOKEN', 'COPILOT_PROVIDER_API_KEY', 'OPENROUTER_API_KEY'],
];

/** A key that came without its address would be sent to the wrong server. */
export const ADDRESSES: string[] = [
  ...['GH_HOST', 'ANTHROPIC_BASE_URL', 'OPENAI_BASE_URL', 'GOOGLE_GEMINI_BASE_URL', 'COPILOT_PROVIDER_BASE_URL'],
  ...['CLAUDE_CONFIG_DIR', 'CODEX_HOME', 'HTTPS_PROXY', 'HTTP_PROXY', 'NO_PROXY'],
];

export const FLOOR: string[] = ['TRAMLINE', 'KEELSON'].flatMap((name) => [
  `${name}_WORKFLOW_PROVIDER`,
  `${name}_WORKFLOW_TOOL_DENYLIST`,
]);
