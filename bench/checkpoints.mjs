// What checkpoints cost in a repository of 50,000 files: time beside `git status`, and room on the disk.
import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { EXECUTABLE, median, report } from './support.mjs';

const EDIT = 'echo x >> d0/f0';
const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const cwd = join(root, 'project');
const env = { PATH: process.env.PATH, HOME: root, TRAMLINE_HOME: join(root, 'home') };
const sh = (source) => execFileSync('bash', ['-ec', source], { cwd, env, encoding: 'utf8' });

function timed(work) {
  const started = performance.now();
  work();
  return performance.now() - started;
}

function run(count) {
  const nodes = Array.from({ length: count }, (_, i) => ({
    id: `n${i}`,
    bash: EDIT,
    depends_on: i ? [`n${i - 1}`] : [],
  }));
  const file = join(root, 'edits.yaml');
  writeFileSync(file, JSON.stringify({ name: 'edits', checkpoints: true, nodes }));
  execFileSync(process.execPath, [EXECUTABLE, 'run', file], { cwd, env, stdio: 'ignore' });
}

try {
  for (let folder = 0; folder < 500; folder++) mkdirSync(join(cwd, `d${folder}`), { recursive: true });
  for (let i = 0; i < 50_000; i++) writeFileSync(join(cwd, `d${i % 500}`, `f${i}`), `${i}\n`);
  sh('git init -q; git add -A; git -c user.name=b -c user.email=b@localhost -c gc.auto=0 commit -qm first; git gc -q');
  run(1);

  const floor = () => sh(`for n in {1..30}; do ${EDIT}; git status --porcelain; done`);
  const ratios = Array.from({ length: 3 }, () => timed(() => run(30)) / timed(floor));
  report('a node with its checkpoint / git status', median(ratios), 1.6);

  // SQLite's log is left out: it is reused, and grows to the same size under any run.
  const megabytes = () => Number(sh('du -skc .git ../home/{git,runs,tramline.db} | tail -1').split('\t')[0]) / 1024;
  const before = megabytes();
  run(100);
  report('100 checkpoints of one changed line, MB', megabytes() - before, 5);
} finally {
  rmSync(root, { recursive: true, force: true });
}
