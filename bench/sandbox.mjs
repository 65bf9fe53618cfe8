// What the sandbox costs: a chain of 100 sandboxed nodes, beside a Node loop that starts a bare bubblewrap 100 times.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EXECUTABLE, median, report } from './support.mjs';

const BARE = 'exec bwrap --ro-bind / / --unshare-all --dev /dev --proc /proc bash -c true';
const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const cwd = join(root, 'project');
const env = { PATH: '/usr/bin:/bin', HOME: root, TRAMLINE_HOME: join(root, 'home') };

function timed(...args) {
  const started = performance.now();
  execFileSync(process.execPath, args, { cwd, env, stdio: 'ignore' });
  return performance.now() - started;
}

try {
  mkdirSync(join(cwd, '.tramline'), { recursive: true });
  const nodes = Array.from({ length: 100 }, (_, i) => ({
    id: `n${i}`,
    bash: 'true',
    depends_on: i ? [`n${i - 1}`] : [],
  }));
  writeFileSync(join(root, 'boxed.yaml'), JSON.stringify({ name: 'boxed', sandbox: true, nodes }));
  const floor = `for (let i = 0; i < 100; i++) child_process.execFileSync('bash', ['-c', '${BARE}'])`;
  const ratios = Array.from(
    { length: 5 },
    () => timed(EXECUTABLE, 'run', join(root, 'boxed.yaml')) / timed('-e', floor),
  );
  report('a sandboxed node / a bare bubblewrap', median(ratios), 3);
} finally {
  rmSync(root, { recursive: true, force: true });
}
