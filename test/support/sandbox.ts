import { spawn } from 'node:child_process';
import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { linkSystemTools } from './system-tools.mjs';

export const EXECUTABLE = resolve(import.meta.dirname, '../../bin/tramline.js');
export const LIBRARY = resolve(import.meta.dirname, '../../dist/lib/index.cjs');

/** Text that does harm, or changes, if a shell ever reads it as source. */
export const TRICKY = `a 'b' "c"  $(touch hacked) \`touch hacked\` \${HOME} $& \\t * ! ; touch hacked # é`;

export const nodeOf = (record, id) => record.nodes.findLast((node) => node.id === id);
export const statusesOf = (record) => Object.fromEntries(record.nodes.map((node) => [node.id, node.status]));

/** A flow that goes through `steps` in order, but for those with their own `next`, to the end step `end`. */
export function linearFlow(name, steps, summaryTemplate = 'finished') {
  const all = [{ id: 'start', type: 'start' }, ...steps, { id: 'end', type: 'end', config: { summaryTemplate } }];
  const isLast = (step) => step.type === 'end' || step.type === 'stop';
  return { name, steps: all.map((step, i) => (isLast(step) ? step : { next: all[i + 1].id, ...step })) };
}

/** A scratch project and home, removed after the test. Its PATH has Node and the system's tools, and no agent. */
export function sandbox(extraEnv = {}) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), 'tramline-test-')));
  const dir = join(root, 'project');
  const home = join(root, 'home');
  const bin = join(root, 'bin');
  fs.mkdirSync(join(dir, '.tramline/workflows'), { recursive: true });
  fs.mkdirSync(bin);
  fs.symlinkSync(process.execPath, join(bin, 'node'));
  linkSystemTools(bin);
  const env = { PATH: bin, HOME: root, TRAMLINE_HOME: home, LANG: 'C.UTF-8', ...extraEnv };
  const started = [];
  onTestFinished(async () => {
    for (const child of started) child.kill('SIGKILL');
    await Promise.all(started.map((child) => child.done));
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 10 });
  });

  const box = {
    root,
    dir,
    home,
    bin,
    env,
    exists: (path) => fs.existsSync(resolve(dir, path)),
    read: (path) => fs.readFileSync(resolve(dir, path), 'utf8'),
    /** Anything but text is written as JSON, which is YAML too. */
    write(path, content) {
      const file = resolve(dir, path);
      fs.mkdirSync(dirname(file), { recursive: true });
      fs.writeFileSync(file, typeof content === 'string' ? content : JSON.stringify(content, null, 2));
      return file;
    },
    /** Saves a workflow in the project. A bare list is the nodes of a graph named `main`. */
    save(workflow, folder = '.tramline/workflows') {
      const whole = Array.isArray(workflow) ? { name: 'main', nodes: workflow } : workflow;
      return box.write(`${folder}/${whole.name}.yaml`, whole);
    },
    answers: (answers) => ['--answers', box.write(join(root, 'answers.json'), answers)],
    /** Starts the built executable. `done` resolves with its exit code and output. */
    spawn(...args) {
      const child = spawn(process.execPath, [EXECUTABLE, ...args], { cwd: dir, env });
      const seen = { stdout: '', stderr: '' };
      child.stdout.setEncoding('utf8').on('data', (text) => {
        seen.stdout += text;
      });
      child.stderr.setEncoding('utf8').on('data', (text) => {
        seen.stderr += text;
      });
      const done = new Promise((finish) => child.on('close', (code) => finish({ code, ...seen })));
      started.push(Object.assign(child, { done, seen }));
      return started.at(-1);
    },
    cli(...args) {
      const child = box.spawn(...args);
      child.stdin.end();
      return child.done;
    },
    /** Runs a command with `--json`, expects its exit code and gives its document. */
    async json(code, ...args) {
      const result = await box.cli(...args, '--json');
      expect(result.code, `${args.join(' ')}\n${result.stderr}\n${result.stdout.slice(0, 2000)}`).toBe(code);
      return JSON.parse(result.stdout);
    },
    run: (code, workflow, ...args) => box.json(code, 'run', box.save(workflow), ...args),
  };
  return box;
}
