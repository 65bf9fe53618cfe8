// Makes one call to the built library, and ends.
import { createRequire } from 'node:module';
import { callRuns } from './call.mjs';

const tramline = createRequire(import.meta.url)('../..').openTramline();
const reply = await callRuns(tramline.runs, ...JSON.parse(process.argv[2])).then(
  (result) => ({ result }),
  ({ kind, message }) => ({ refusal: { kind, message } }),
);
await tramline.close();
process.stdout.write(JSON.stringify(reply));
