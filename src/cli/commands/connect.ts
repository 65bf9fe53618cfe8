import { Refusal } from '../../errors/refusal.ts';
import { CLIENTS, connect } from '../../mcp/connect.ts';
import { readConfig } from '../../workspace/config.ts';
import { type AnyCommand, defineCommand } from '../command.ts';
import { print, printJson } from '../output.ts';

function isClient(name: string): name is keyof typeof CLIENTS {
  return Object.hasOwn(CLIENTS, name);
}

export const command: AnyCommand = defineCommand({
  operands: ['AGENT'],
  flags: { env: { value: 'NAME', repeatable: true, help: 'Have Codex or Gemini CLI pass this variable on too' } },
  async run([agent], { env: names = [] }, call): Promise<number> {
    if (!isClient(agent))
      throw new Refusal('usage', `connect takes one of ${Object.keys(CLIENTS).join(', ')}, not "${agent}".`);
    const wrong = names.find((name) => !/^[A-Za-z_]\w*$/.test(name));
    if (wrong !== undefined)
      throw new Refusal('usage', "--env takes only a variable's name, such as NPM_TOKEN. Its value is never written.");
    const { project, home } = await call.open();
    const { providers } = await readConfig({ project, home, cwd: project, env: process.env });
    const keys = Object.values(providers).flatMap(({ apiKeyEnv }) => apiKeyEnv ?? []);
    const { file, changed } = connect(agent, { project, home }, process.env, [...keys, ...names]);
    if (call.json) return printJson({ agent, file, changed });
    return print([
      changed ? `Registered Tramline in ${file}.` : `Tramline is already registered in ${file}.`,
      `Start ${agent} in this project, trust the server when it asks, and say: run fix-tests`,
    ]);
  },
});
