import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { chromium } from 'playwright-core';

// The headless shell is the same engine without the browser's own windows, and starts pages with less work.
const NAMES = ['chromium-headless-shell', 'chromium', 'chromium-browser', 'google-chrome'];

/** Starts the Chromium that CHROMIUM_PATH names, else the one on PATH. */
export function launchChromium() {
  const folders = (process.env.PATH ?? '').split(delimiter);
  const onPath = NAMES.flatMap((name) => folders.map((folder) => join(folder, name))).find(existsSync);
  const executablePath = process.env.CHROMIUM_PATH ?? onPath;
  if (!executablePath) throw new Error('No Chromium is on PATH. Install it, or set CHROMIUM_PATH to its executable.');
  const args = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((what) => `--disable-${what}`);
  return chromium.launch({ executablePath, args: [...args, '--no-first-run'] });
}
