// What every back end must do. Each file in cases/ exports a function that declares tests, and is run three ways: with
// a process for each command, in one process that stays, and on Temporal (test/temporal/conformance.test.ts).
import { basename, join } from 'node:path';
import { describe } from 'vitest';
import { sandbox } from '../support/sandbox.ts';

const CASES = import.meta.glob('./cases/*.ts', { eager: true, import: 'default' });

/**
 * `connect(box)` gives `call(method, ...args)`, which does what `callRuns` does, and `workerHome`, whose configuration
 * the nodes run under.
 */
export function conformance(connect) {
  async function open() {
    const box = sandbox();
    const { call, workerHome = box.home } = await connect(box);
    const outside = (name) => join(box.root, name);
    return {
      ...box,
      /** The library's `runs`. A call that moves a run gives its record once it has settled, with the handle's fields. */
      runs: new Proxy({}, { get: (_, method) => call.bind(undefined, method) }),
      run: (workflow, options = {}) => call('start', box.save(workflow), options),
      approve: ({ id }, options = {}) => call('answer', id, { approved: true, ...options }),
      /** The runs of this case. */
      list: (filter = {}) => call('list', { project: box.dir, ...filter }),
      /** The path of a file that is outside every checkout, so that the test and the nodes both see it. */
      outside,
      lines: (name) => (box.exists(outside(name)) ? box.read(outside(name)).trim().split('\n') : []),
      configureWorker: (config) => box.write(join(workerHome, 'config.json'), config),
    };
  }
  for (const [file, declare] of Object.entries(CASES)) describe(basename(file, '.ts'), () => declare(open));
}
