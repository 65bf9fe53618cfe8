import { execFileSync, spawnSync } from 'node:child_process';
import { chmodSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { installService, serviceCommand, serviceStatus, uninstallService } from '../../src/service/install/install.ts';
import { launchd } from '../../src/service/install/launchd.ts';
import { EXECUTABLE, sandbox } from '../support/sandbox.ts';

const ODD = `a b %h $HOME "q" \\ <&> é`;

/** A sandbox whose `program` is a stand-in that notes its arguments. The real one is never on its PATH. */
function withStandIn(program, script, env = {}) {
  const box = sandbox(env);
  const folder = join(box.root, 'stand-in');
  chmodSync(box.write(join(folder, program), `#!/bin/sh\necho "$*" >> "$HOME/calls"\n${script}\n`), 0o755);
  box.env.PATH = `${folder}:${box.bin}`;
  return { ...box, calls: () => box.read(join(box.root, 'calls')).trim().split('\n') };
}

describe.runIf(process.platform === 'linux')('systemd', () => {
  const SYSTEMCTL = `case $2 in restart) : > "$HOME/up";; disable) rm "$HOME/up";; is-active) [ -e "$HOME/up" ];; esac`;
  const unitOf = (box) => join(box.root, '.config/systemd/user/tramline.service');

  test('the service is installed, seen and removed', async () => {
    const box = withStandIn('systemctl', SYSTEMCTL);
    const printed = (await box.cli('service', 'install', '--print')).stdout;
    expect([box.exists(unitOf(box)), box.exists('../calls')]).toEqual([false, false]);
    expect(await box.json(0, 'service', 'status')).toMatchObject({ installed: false, running: false });
    await box.json(0, 'service', 'install');
    expect(box.read(unitOf(box))).toBe(printed);
    const status = { manager: 'systemd', file: unitOf(box), installed: true, running: true };
    expect(await box.json(0, 'service', 'status')).toEqual(status);
    expect(await box.json(0, 'service', 'uninstall')).toEqual({ ...status, installed: false, running: false });
    expect(box.calls().filter((call) => !/is-active|daemon-reload/.test(call))).toEqual(
      ['enable', 'restart', 'disable --now'].map((verb) => `--user ${verb} tramline.service`),
    );
    expect((await box.cli('service', 'uninstall')).stdout).toContain('not installed');
  });

  test('systemd reads the unit as it was meant, and it holds no secret', async () => {
    const env = {
      GH_TOKEN: 'secret-1',
      TRAMLINE_TEMPORAL_API_KEY: 'secret-2',
      TRAMLINE_WORKFLOW_TOOL_DENYLIST: 'Bash',
    };
    const box = withStandIn('systemctl', SYSTEMCTL, env);
    box.env.TRAMLINE_HOME = join(box.root, ODD);
    const folders = ['GEMINI_CLI_HOME', 'COPILOT_HOME', 'PI_CODING_AGENT_DIR', 'OPENCODE_CONFIG', 'XDG_DATA_HOME'];
    for (const name of folders) box.env[name] = box.root;
    box.env.PATH += `:.:${box.root}/${ODD}`;
    await box.json(0, 'service', 'install', '--public-url', 'https://box.example', '--queue', ODD);
    expect(box.read(unitOf(box))).not.toMatch(/secret-\d|:\.:/);

    const verify = (more) =>
      spawnSync('systemd-analyze', ['--user', 'verify', unitOf(box)], {
        env: { PATH: process.env.PATH, HOME: box.root, XDG_RUNTIME_DIR: box.root, LANG: 'C.UTF-8', ...more },
        encoding: 'utf8',
      });
    const { status, stdout, stderr } = verify();
    expect([status, (stdout + stderr).split('\n').filter((line) => line.includes('tramline'))]).toEqual([0, []]);
    const asRead = verify({ SYSTEMD_LOG_LEVEL: 'debug' }).stdout;
    for (const line of [
      `Environment: TRAMLINE_HOME=${box.root}/${ODD}`,
      'Environment: TRAMLINE_WORKFLOW_TOOL_DENYLIST=Bash',
      `WorkingDirectory: ${box.dir}`,
      `${EXECUTABLE} serve --public-url https://box.example --queue "a b %h \\$\\$HOME`,
      'StandardOutput: null',
      ...folders.map((name) => `Environment: ${name}=${box.root}`),
    ])
      expect(asRead).toContain(line);
  });

  test('what cannot be installed is refused with its cause', async () => {
    const box = withStandIn('systemctl', 'echo "Failed to connect to bus" >&2; exit 1');
    const said = async (...args) => (await box.cli('service', ...args)).stderr;
    expect(await said('install', '--host', '127.0.0.2')).toContain('https public URL');
    box.env.TRAMLINE_RUN_ID = 'abc';
    expect(await said('install')).toContain('started by the run abc');
    delete box.env.TRAMLINE_RUN_ID;
    expect(box.exists(unitOf(box))).toBe(false);
    expect(await said('install')).toMatch(/is written, but systemd did not start it.*Failed to connect to bus/);
    expect(await box.json(0, 'service', 'uninstall')).toMatchObject({ installed: false });
    box.write(unitOf(box), '[Service]\n');
    for (const verb of ['install', 'uninstall']) expect(await said(verb)).toContain('was not written by Tramline');
    expect(box.read(unitOf(box))).toBe('[Service]\n');
  });
});

test("launchd's agent is a property list whose command runs with the variables of service.env", () => {
  const script = `case $1 in bootstrap) : > "$HOME/up";; bootout) rm "$HOME/up";; print) [ -e "$HOME/up" ] && echo ' state = running';; esac`;
  const box = withStandIn('launchctl', script);
  const place = { home: join(box.root, ODD), project: box.dir, cwd: box.dir, env: box.env };
  mkdirSync(place.home);
  box.write(join(place.home, 'service.env'), 'KEY=from-the-file\n');
  const manager = launchd(place);
  const words = [process.execPath, '-p', 'process.env.KEY + process.argv[1]', ODD];
  installService(place, manager, { ...serviceCommand(place, []), words });
  expect(serviceStatus(manager)).toMatchObject({ installed: true, running: true });

  const read = 'import json, plistlib, sys; print(json.dumps(plistlib.load(open(sys.argv[1], "rb"))))';
  const plist = JSON.parse(execFileSync('python3', ['-c', read, manager.file], { encoding: 'utf8' }));
  expect(plist).toMatchObject({ KeepAlive: true, EnvironmentVariables: { TRAMLINE_HOME: place.home } });
  const [program, ...args] = plist.ProgramArguments;
  expect(execFileSync(program, args, { env: plist.EnvironmentVariables, encoding: 'utf8' })).toBe(
    `from-the-file${ODD}\n`,
  );

  expect(uninstallService(place, manager)).toBe(true);
  expect([box.exists(manager.file), box.exists('../up')]).toEqual([false, false]);
});
