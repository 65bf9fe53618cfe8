// An evaluation's time, to its trials started one by one, and how its memory grows with ten times as many.
// `node bench/eval.mjs [TRIALS]` takes 100 by default. It reads peak memory from /proc, so it needs Linux.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EXECUTABLE, report } from './support.mjs';

const TRIALS = Number(process.argv[2] ?? 100);
const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));

function project(name) {
  const cwd = join(root, name);
  const workflows = join(cwd, '.tramline/workflows');
  mkdirSync(workflows, { recursive: true });
  const write = (file, data) => writeFileSync(join(workflows, file), JSON.stringify(data));
  write('edit.yaml', { name: 'edit', nodes: [{ id: 'a', bash: 'echo done > a.txt' }] });
  write('edit.eval.yaml', { workflow: 'edit', cases: [{ check: 'test -s a.txt' }] });
  const env = { PATH: process.env.PATH, HOME: root, TRAMLINE_HOME: `${cwd}-home` };
  const commit = 'git init -q && git add . && git -c user.name=B -c user.email=b@example.com commit -qm Begin';
  execFileSync('sh', ['-c', commit], { cwd, env });
  return { cwd, env };
}

async function evaluate(name, trials, ...flags) {
  const args = [EXECUTABLE, 'eval', 'edit', '--repeat', String(trials), '--fail-under', '1', ...flags];
  const where = project(name);
  const started = performance.now();
  const child = spawn(process.execPath, args, { ...where, stdio: ['ignore', 'ignore', 'inherit'] });
  let peak = 0;
  const timer = setInterval(() => {
    const kilobytes = /VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${child.pid}/status`, 'utf8'))?.[1];
    peak = Math.max(peak, Number(kilobytes ?? 0) / 1024);
  }, 50);
  const [code] = await once(child, 'exit');
  clearInterval(timer);
  if (code !== 0) throw new Error(`The evaluation exited with ${code}.`);
  return { seconds: (performance.now() - started) / 1000, peak };
}

function oneByOne() {
  const where = project('runs');
  const started = performance.now();
  for (let n = 0; n < TRIALS; n++) execFileSync(process.execPath, [EXECUTABLE, 'run', 'edit', '--worktree'], where);
  return (performance.now() - started) / 1000;
}

try {
  const runs = oneByOne();
  const few = await evaluate('few', TRIALS);
  const alone = await evaluate('alone', TRIALS, '--parallel', '1');
  for (const [how, { seconds }] of [
    ['', few],
    [', one at a time', alone],
  ])
    report(
      `${TRIALS} trials${how}, to as many runs`,
      seconds / runs,
      1,
      `${seconds.toFixed(1)} s to ${runs.toFixed(1)} s`,
    );
  const many = await evaluate('many', TRIALS * 10);
  const beside = `${many.peak.toFixed(0)} MB to ${few.peak.toFixed(0)} MB`;
  report(`Peak memory at ${TRIALS * 10} trials, to ${TRIALS}`, many.peak / few.peak, 1.5, beside);
} finally {
  rmSync(root, { recursive: true, force: true });
}
