import { serveOnStdio } from '../../mcp/stdio.ts';
import { CREDENTIALS } from '../../mcp/variables.ts';
import { type AnyCommand, defineCommand } from '../command.ts';

export const command: AnyCommand = defineCommand({
  operands: [],
  flags: { 'working-dir': { value: 'DIR', help: 'Serve the project that holds this folder' } },
  async run(_operands, _flags, call): Promise<number> {
    // Gemini CLI passes a variable that is not set as an empty one, which some programs would take for a key.
    for (const name of CREDENTIALS) if (process.env[name] === '') delete process.env[name];
    await serveOnStdio(await call.open());
    return 0;
  },
});
