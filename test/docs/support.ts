import { execFile } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { EXECUTABLE, sandbox } from '../support/sandbox.ts';

export const blocksOf = (page, language) =>
  Array.from(
    readFileSync(`docs/${page}.md`, 'utf8').matchAll(new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, 'gms')),
    ([, text]) => text,
  );

const GH = `echo "$*" >> "$HOME/gh.log"
case "$1 $2" in
  'issue list') cat "$HOME/labelled.json" ;;
  'issue view') echo '{"title": "Totals lack the tax"}' ;;
  'pr create') cat > /dev/null ;;
  'auth token') echo the-token-that-can-push ;;
  'release create') cat "\${*: -1}" > "$HOME/notes" ;;
esac`;

/** A reader's machine, with `tramline` and stand-ins for `gh` and `npm`. The tests pass once total.js has the tax. */
export function reader() {
  const box = sandbox();
  const program = (name, source) => chmodSync(box.write(join(box.bin, name), `#!/bin/bash\n${source}\n`), 0o755);
  program('tramline', `exec node '${EXECUTABLE}' "$@"`);
  program('gh', GH);
  program('npm', 'test "$1" != test || grep -q tax total.js');
  box.write('../.gitconfig', '[user]\nname = Test\nemail = test@example.com\n');

  /** Runs a page's commands, of which any but the last must succeed, and expects the exit code. */
  async function sh(code, script, { cwd = box.dir, ...env } = {}) {
    const { status, stdout, stderr } = await new Promise((resolve) => {
      const child = execFile('bash', ['-ec', script], { cwd, env: { ...box.env, ...env } }, (_, stdout, stderr) =>
        resolve({ status: child.exitCode, stdout, stderr }),
      );
      child.stdin.end();
    });
    expect(status, `${script}\n${stdout}\n${stderr}`).toBe(code);
    return stdout;
  }

  /** Commits the project, and pushes it to a remote beside it. */
  async function repository(total = 'total = price') {
    box.write('total.js', `${total}\n`);
    box.write('package.json', '{}');
    await sh(0, 'git init -b main; git add .; git commit -m Begin; git clone --bare . ../remote.git');
    await sh(0, 'git remote add origin "$HOME/remote.git"');
  }
  return { box, sh, program, repository };
}

/** A model on loopback, as the keys of a config. `script(prompts, model)` gives a reply, or `{total}` to write total.js first. */
export async function scriptedAgent(script) {
  const { LLMock } = await import('@copilotkit/aimock');
  const mock = new LLMock({ port: 0 });
  const response = ({ messages, model }) => {
    if (messages.at(-1).role === 'tool') return { content: 'Done.' };
    const reply = script(JSON.stringify(messages), model);
    if (typeof reply === 'string') return { content: reply };
    return {
      toolCalls: [{ name: 'Bash', arguments: JSON.stringify({ command: `echo '${reply.total}' > total.js` }) }],
    };
  };
  mock.addFixture({ match: { predicate: () => true }, response });
  const local = { type: 'openai-compatible', baseUrl: `${await mock.start()}/v1`, model: 'usual' };
  onTestFinished(() => mock.stop());
  return { defaultProvider: 'local', providers: { local }, models: { local: { deep: 'deep' } } };
}
