import { open } from '../faults/support.ts';
import { callRuns } from './call.mjs';
import { conformance } from './suite.ts';

conformance((box) => {
  const { runs } = open(box);
  return { call: (...asked) => callRuns(runs, ...asked) };
});
