// The model vendors that opencode and pi know without being told: where each is reached, and its variables for a key.

export interface Vendor {
  hosts: string[];
  keys: string[];
}

const vendor = (hosts: string, keys: string): Vendor => ({ hosts: hosts.split(' '), keys: keys.split(' ') });

/** The hosts after the first are those at which a sign-in is renewed, or a subscription is served. */
export const VENDORS = {
  anthropic: vendor(
    'api.anthropic.com platform.claude.com console.anthropic.com',
    'ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_OAUTH_TOKEN',
  ),
  openai: vendor('api.openai.com chatgpt.com auth.openai.com', 'OPENAI_API_KEY'),
  'openai-codex': vendor('chatgpt.com auth.openai.com', 'OPENAI_API_KEY'),
  google: vendor(
    'generativelanguage.googleapis.com cloudcode-pa.googleapis.com oauth2.googleapis.com',
    'GEMINI_API_KEY GOOGLE_API_KEY GOOGLE_GENERATIVE_AI_API_KEY',
  ),
  'github-copilot': vendor('*.githubcopilot.com api.github.com', 'COPILOT_GITHUB_TOKEN'),
  opencode: vendor('opencode.ai', 'OPENCODE_API_KEY'),
  openrouter: vendor('openrouter.ai', 'OPENROUTER_API_KEY'),
  groq: vendor('api.groq.com', 'GROQ_API_KEY'),
  mistral: vendor('api.mistral.ai', 'MISTRAL_API_KEY'),
  xai: vendor('api.x.ai', 'XAI_API_KEY'),
  deepseek: vendor('api.deepseek.com', 'DEEPSEEK_API_KEY'),
  cerebras: vendor('api.cerebras.ai', 'CEREBRAS_API_KEY'),
} satisfies Record<string, Vendor>;
