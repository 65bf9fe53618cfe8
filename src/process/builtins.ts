// Modules of Node's that a short run does without, and whose loading would show in its time.

export function childProcess(): typeof import('node:child_process') {
  return process.getBuiltinModule('node:child_process');
}

export function net(): typeof import('node:net') {
  return process.getBuiltinModule('node:net');
}
