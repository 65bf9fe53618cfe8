// Runs a small workflow once, and keeps the code that V8 compiled on the way; see bin/tramline.js.
import { spawnSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';

const WORKFLOW = `name: warm
nodes:
  - id: a
    bash: echo "one"
  - { "id": "b", "depends_on": ["a"], "when": "$a.output == 'one'", "bash": "true" }
`;

export function warmCodeCache() {
  const folder = mkdtempSync(join(tmpdir(), 'tramline-build-'));
  try {
    writeFileSync(join(folder, 'warm.yaml'), WORKFLOW);
    const loader = JSON.stringify(resolve('bin/tramline.js'));
    // On a busy machine the run could last until it changes V8's flags, and code kept after that would be refused.
    const keepFlags = "require('node:v8').setFlagsFromString = () => process.exit(0);";
    writeFileSync(join(folder, 'warm.cjs'), `${keepFlags} process.on('exit', require(${loader}).saveCaches);`);
    const env = { PATH: process.env.PATH, HOME: folder, TRAMLINE_HOME: join(folder, 'home') };
    const { status, stderr } = spawnSync(process.execPath, ['warm.cjs', 'run', 'warm.yaml'], {
      cwd: folder,
      env,
      encoding: 'utf8',
    });
    if (status !== 0)
      console.error(`warning: The build's trial run failed, so Tramline will start more slowly.\n${stderr}`);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
