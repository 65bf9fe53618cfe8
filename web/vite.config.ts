import { defineConfig } from 'vite';

export default defineConfig({
  root: import.meta.dirname,
  logLevel: 'warn',
  build: {
    outDir: '../dist/web',
    emptyOutDir: true,
    // The first versions with light-dark(), which the themes are written in.
    target: ['chrome123', 'firefox120', 'safari17.5'],
    // The content security policy allows no data: URL.
    assetsInlineLimit: 0,
    // One script but for the diff's viewer: each further one is a way to fail when the server is out of reach.
    chunkSizeWarningLimit: 1000,
    // "use client" in a library means nothing to an app with no server rendering.
    rolldownOptions: {
      onLog: (level, log, report) => (log.code === 'MODULE_LEVEL_DIRECTIVE' ? undefined : report(level, log)),
    },
    license: { fileName: 'LICENSES.md' },
  },
});
