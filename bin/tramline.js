#!/usr/bin/env node
// Loads the bundle's chunks with the code that V8 compiled for them at build time, which Node 20 cannot do by itself.
// V8 ignores a cache from another version of itself, and then a chunk is simply compiled.
const { existsSync, readdirSync, readFileSync, writeFileSync } = require('node:fs');
const { join } = require('node:path');
const { Script } = require('node:vm');

const FOLDER = join(__dirname, '..', 'dist', 'lib');
const OPENING = Buffer.from('(function (exports, require, module, __filename, __dirname) {');
const CLOSING = Buffer.from('\n})');
const chunks = new Map();

function compile(filename) {
  const source = Buffer.concat([OPENING, readFileSync(filename), CLOSING]).toString();
  const cachedData = existsSync(`${filename}.cache`) ? readFileSync(`${filename}.cache`) : undefined;
  return new Script(source, { filename, cachedData });
}

function load(name) {
  if (chunks.has(name)) return chunks.get(name).module.exports;
  const filename = `${FOLDER}/${name}`;
  const script = compile(filename);
  const module = { exports: {} };
  chunks.set(name, { module, script });
  const requireFromChunk = Object.assign((id) => (id.startsWith('./') ? load(id.slice(2)) : require(id)), {
    resolve: require.resolve,
  });
  script.runInThisContext()(module.exports, requireFromChunk, module, filename, FOLDER);
  return module.exports;
}

/** The build calls this at the end of a run, when the functions that a run needs have been compiled. */
function saveCaches() {
  for (const name of readdirSync(FOLDER).filter((file) => file.endsWith('.cjs'))) {
    const script = chunks.get(name)?.script ?? compile(`${FOLDER}/${name}`);
    writeFileSync(`${FOLDER}/${name}.cache`, script.createCachedData());
  }
}

if (!existsSync(FOLDER)) {
  console.error('error: Tramline has not been built. Run "npm ci" in its folder.');
  process.exit(1);
}

module.exports = { load, saveCaches };
load('cli.cjs');
