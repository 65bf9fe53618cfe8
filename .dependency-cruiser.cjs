const layer = (...folders) => `^src/(${folders.join('|')})/`;
const SURFACES = ['cli', 'mcp', 'server', 'temporal'];
const BASE = ['agents', 'checkpoints', 'workspace', 'workflow', 'expression', 'process', 'errors'];
const PURE =
  '^src/(engine/|errors/shorten\\.ts|expression/(evaluate|json|markdown|quote|reasoning|signal|text|types|written)\\.ts|workflow/(model|model/[a-z]+|confinement|inputs|options|traits|units)\\.ts)';
const forbid = (name, from, to) => ({ name, severity: 'error', from: { path: from }, to });

module.exports = {
  forbidden: [
    forbid('nothing-imports-a-surface', `^src/(?!${SURFACES.join('|')})`, { path: layer(...SURFACES) }),
    forbid('nothing-imports-the-command-line', layer('mcp', 'server', 'temporal'), { path: layer('cli') }),
    forbid('surfaces-go-through-the-api', layer('cli', 'mcp', 'server'), {
      path: layer('runtime', 'changes', 'checkpoints', 'store', 'engine'),
      // How a child's scope is spelt is part of the record.
      pathNot: '^src/engine/scope\\.ts',
    }),
    forbid('the-api-is-above', layer('runtime', 'changes', 'store', 'engine', ...BASE), {
      path: layer('app', 'insight', 'notify', 'access', 'service'),
    }),
    forbid('insight-only-reads-records', layer('insight', 'record'), { path: layer('app') }),
    forbid('the-runtime-is-above', layer('changes', 'store', 'engine', ...BASE), { path: layer('runtime') }),
    forbid('changes-are-above', layer('store', 'engine', ...BASE), { path: layer('changes') }),
    forbid('the-engine-is-above', layer(...BASE), { path: layer('engine', 'store') }),
    // It runs in Temporal's sandbox, so it and all that it imports use no Node API and no library.
    forbid('the-engine-is-pure', PURE, { pathNot: PURE }),
    forbid('no-cycles', '^src', { circular: true }),
  ],
  options: { doNotFollow: { path: 'node_modules' }, tsPreCompilationDeps: true },
};
