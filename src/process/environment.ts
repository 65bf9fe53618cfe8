// A forker hands on its own variables, so each request begins by changing them to the command's.
import type { Policy } from './types.ts';

/** Bash refuses, computes or obeys these, so exporting them would change them, or change the forker. */
const SPECIAL =
  /^(BASH.*|COMP_.*|EPOCH.*|DIRSTACK|E?UID|FUNC(NAME|NEST)|GROUPS|HISTCMD|IFS|LINENO|MAILCHECK|OPTIND|PIPESTATUS|POSIX.*|PPID|S?RANDOM|REPLY|SECONDS|SHELLOPTS|TMOUT)$/;
const IDENTIFIER = /^[A-Za-z_]\w*$/;
/** `cd` sets these. */
const RESET = ['PWD', 'OLDPWD'];

export function quote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The variables that a forker exports. */
export class Exports {
  private readonly current = new Map<string, string>();

  /** Source to put before a command, which gives it exactly `env`. Nothing if bash cannot do that. */
  change(env: Policy['env']): string | undefined {
    const changed: [string, string][] = [];
    for (const name in env) {
      const value = env[name];
      // The bash that is started sets `_` for itself.
      if (value === undefined || value === this.current.get(name) || name === '_' || name === 'SHLVL') continue;
      if (SPECIAL.test(name) || !IDENTIFIER.test(name) || value.includes('\0')) return undefined;
      changed.push([name, value]);
    }
    const gone = [...this.current.keys()].filter((name) => env[name] === undefined);
    for (const name of gone) this.current.delete(name);
    // From 5.0, bash takes one off SHLVL when it starts a job.
    const level = `$((${Math.trunc(Number(env.SHLVL) % 1000) || 0}+(BASH_VERSINFO>4)))`;
    let source = `unset -v ${[...RESET, ...gone].join(' ')};export SHLVL=${level};`;
    let locale = '';
    for (const [name, value] of changed) {
      // The forker's own LC_ALL keeps it counting bytes and speaking English, so the command's is set for it alone.
      if (name === 'LC_ALL') locale = `LC_ALL=${quote(value)} `;
      else source += `export ${name}=${quote(value)};`;
      if (name !== 'LC_ALL' && !RESET.includes(name)) this.current.set(name, value);
    }
    return source + locale;
  }
}
