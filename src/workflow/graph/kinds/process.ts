import { ON_KEY, present } from '../../fields.ts';
import type { BashNode, ScriptNode } from '../../model.ts';
import { KIND_KEYS } from '../keys.ts';
import { compileBody, needProgram, type Reading, readResource } from '../reading.ts';
import { readBindings } from './agent.ts';

/** No program is a single word with neither spaces nor punctuation. */
const SCRIPT_NAME = /^[^\s;(){}&|<>$`"'=]+$/;
const INSTALL = { bun: 'Install Bun, or use "runtime: node".', uv: 'Install uv.' };

export function readBash(reading: Reading): Pick<BashNode, 'body'> {
  const { fields } = reading.draft;
  return { body: compileBody(reading, fields, 'bash', 'bash', KIND_KEYS.bash.bash.read(fields)) };
}

export function readScript(outside: Reading): Pick<ScriptNode, 'runtime' | 'deps' | 'body' | 'name'> {
  const reading = { ...outside, bindings: readBindings(outside) };
  const { fields } = reading.draft;
  const source = KIND_KEYS.script.script.read(fields);
  const runtime = KIND_KEYS.script.runtime.read(fields) ?? 'node';
  if (runtime !== 'node') needProgram(reading, fields, 'runtime', runtime, INSTALL[runtime]);
  const deps = KIND_KEYS.script.deps.read(fields) ?? [];
  if (deps.length > 0 && runtime !== 'uv') {
    const instead =
      runtime === 'bun' ? 'Bun installs what a script imports' : "a script imports from the project's node_modules";
    fields.warn('deps', 'unhonoured-key', `"deps" is not honoured under ${runtime}: ${instead}.`, ON_KEY);
  }
  const name = SCRIPT_NAME.test(source.trim()) ? source.trim() : undefined;
  const text = name === undefined ? source : (readResource(reading, fields, 'script', name, runtime) ?? '');
  const body = compileBody(
    reading,
    fields,
    'script',
    runtime === 'uv' ? 'python' : 'javascript',
    name ? '' : source,
    text,
  );
  return present({ runtime, deps, body, name });
}
