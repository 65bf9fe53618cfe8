// `tramline run`, as a whole process with every step committed, against the floor: a bare Node loop that spawns the
// same commands and stores nothing. GNU make runs beside them, and so does any tool that is named:
//   node bench/run.mjs [part…] [--tool 'NAME=COMMAND']…
// In COMMAND, {file} is the workflow's path and {name} its name. --folder says where that tool looks for workflows.
import { spawnSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { EXECUTABLE, median, report } from './support.mjs';

const options = { tool: { type: 'string', multiple: true, default: [] }, folder: { type: 'string', default: '.' } };
const { values: flags, positionals } = parseArgs({ options, allowPositionals: true });

const root = mkdtempSync(join(tmpdir(), 'tramline-bench-'));
const cwd = join(root, 'project');
for (const folder of ['.tramline/workflows', flags.folder]) mkdirSync(join(cwd, folder), { recursive: true });
const env = { PATH: process.env.PATH, HOME: root, TRAMLINE_HOME: join(root, 'home') };

const FLOOR = `import { spawn } from 'node:child_process';
for (let left = Number(process.argv[1]); left > 0; left--) {
  const child = spawn('bash', ['-c', 'true'], { detached: true, stdio: ['ignore', 'pipe', 'pipe'] });
  for (const stream of [child.stdout, child.stderr]) stream.resume();
  await new Promise((closed) => child.on('close', closed));
}`;

function execute(program, args, stdout = 'ignore') {
  const started = performance.now();
  const result = spawnSync(program, args, { cwd, env, stdio: ['ignore', stdout, 'pipe'], maxBuffer: 2 ** 28 });
  if (result.status !== 0) throw new Error(`${program} ${args.join(' ')} failed: ${result.error ?? result.stderr}`);
  return { ms: performance.now() - started, stdout: result.stdout };
}

function save(name, nodes, folder = flags.folder) {
  const file = join(folder, `${name}.yaml`);
  writeFileSync(join(cwd, file), JSON.stringify({ name, description: name, nodes }, null, 1));
  return file;
}

const nodesOf = (count, chained) =>
  Array.from({ length: count }, (_, i) => ({
    id: `n${i}`,
    bash: 'true',
    depends_on: chained && i > 0 ? [`n${i - 1}`] : [],
  }));
const time = (file) => execute(process.execPath, [EXECUTABLE, 'run', file]).ms;
const medianOf = (rounds, measure) => median(Array.from({ length: rounds }, measure));

function peakMegabytes(file) {
  const probe = join(root, 'peak.cjs');
  writeFileSync(
    probe,
    "process.on('exit', () => require('fs').writeFileSync(`${__filename}.out`, `${process.resourceUsage().maxRSS}`));",
  );
  execute(process.execPath, ['--require', probe, EXECUTABLE, 'run', file]);
  return Number(readFileSync(`${probe}.out`, 'utf8')) / 1024;
}

function rivalsFor(name, nodes, file) {
  const rules = nodes.map(({ id, depends_on }) => `${id}: ${depends_on.join(' ')}\n\t@true\n`);
  const ids = nodes.map(({ id }) => id).join(' ');
  writeFileSync(join(cwd, 'Makefile'), `SHELL := bash\n.PHONY: all ${ids}\nall: ${ids}\n${rules.join('')}`);
  const named = flags.tool.map((tool) => [tool.split('=')[0], tool.slice(tool.indexOf('=') + 1)]);
  return [
    ['make', () => execute('make', ['-j64']).ms],
    ...named.map(([tool, command]) => [
      tool,
      () => execute('sh', ['-c', command.replaceAll('{file}', file).replaceAll('{name}', name)]).ms,
    ]),
  ];
}

function againstFloor(what, nodes, rounds, target) {
  const name = what.replaceAll(/\W+/g, '-');
  const file = save(name, nodes);
  const floor = () => execute(process.execPath, ['--input-type=module', '-e', FLOOR, String(nodes.length)]).ms;
  const ratio = (measure) => medianOf(rounds, () => measure() / floor());
  const own = ratio(() => time(file));
  const rivals = rivalsFor(name, nodes, file).map(([tool, measure]) => `, ${tool} ${ratio(measure).toFixed(2)}`);
  report(`${what}, time / floor`, own, target, `(floor 1 = ${floor().toFixed(0)} ms${rivals.join('')})`);
}

const parts = {
  floor() {
    againstFloor('one node', nodesOf(1), 15, 2.1);
    againstFloor('chain of 200', nodesOf(200, true), 7, 1.25);
    againstFloor('500 side by side', nodesOf(500), 7, 0.7);
    againstFloor('chain of 2,000', nodesOf(2000, true), 3, 1.15);
  },
  uneven() {
    const chains = [
      [4, 1, 1],
      [1, 4, 1],
      [1, 1, 4],
      [1, 1, 1],
    ];
    const nodes = chains.flatMap((seconds, c) =>
      seconds.map((s, i) => ({ id: `c${c}n${i}`, bash: `sleep ${s}`, depends_on: i ? [`c${c}n${i - 1}`] : [] })),
    );
    const { ms, stdout } = execute(process.execPath, [EXECUTABLE, 'run', save('uneven', nodes), '--json'], 'pipe');
    report(
      'uneven chains, wall clock / their 6 s of sleep',
      JSON.parse(stdout).wallMs / 6000,
      1.02,
      `(whole process ${(ms / 6000).toFixed(3)})`,
    );
  },
  scale() {
    const [small, large] = [2000, 20_000].map((count) => save(`chain-${count}`, nodesOf(count, true)));
    const before = time(small);
    report('chain of 20,000 / chain of 2,000', time(large) / ((before + time(small)) / 2), 11);
  },
  memory() {
    report('chain of 2,000, peak MB', peakMegabytes(save('chain', nodesOf(2000, true))), 100);
    report(
      'a node that prints 200 MB, peak MB',
      peakMegabytes(save('loud', [{ id: 'a', bash: 'yes 0123456789 | head -c 200000000' }])),
      150,
    );
  },
  fanOut() {
    save('child', nodesOf(1), '.tramline/workflows');
    const over = (count) =>
      save(`fan-${count}`, [{ id: 'each', workflow: 'child', fan_out: { items: [...Array(count).keys()] } }]);
    report(
      'fan-out of 1,000 / fan-out of 100',
      medianOf(3, () => time(over(1000)) / time(over(100))),
      12,
    );
    report('fan-out of 1,000, peak MB', peakMegabytes(over(1000)), 200);
  },
};

try {
  time(save('first-use', nodesOf(1)));
  for (const part of positionals.length > 0 ? positionals : Object.keys(parts)) parts[part]();
} finally {
  rmSync(root, { recursive: true, force: true });
}
