/**
 * `nohup` has its command ignore SIGHUP, but Node undoes that as it starts, and keeps no trace. `nohup` also takes the
 * output off the terminal, so a command whose output goes elsewhere outlives a hang-up.
 */
export function surviveHangUp(): void {
  if (!process.stdout.isTTY && !process.stderr.isTTY) process.on('SIGHUP', () => {});
}
