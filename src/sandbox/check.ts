// What a program's sandboxes and secrets must satisfy before its first node.
import { type Confinement, performs, starterOf, type Use, usesOf } from '../workflow/confinement.ts';
import { coversHost } from '../workflow/hosts.ts';
import type { Program } from '../workflow/model.ts';
import type { Finding } from '../workflow/source.ts';
import { realPath } from '../workspace/files.ts';
import { commandOfSecret, missingSecret } from '../workspace/named-secrets.ts';
import type { Config, Floor, Place } from '../workspace/types.ts';
import { pathOf, problemWithRoot } from './paths.ts';
import { isWithin } from './view.ts';

export interface Circumstances {
  place: Place;
  config: Config;
  floor: Floor;
  /** Absent when the file is only being looked at, or is to run on other machines. */
  here?: { isScripted: boolean };
}

/** Each ends a sentence that starts with the node. Under `all`, a file gets only what the operator has offered. */
export function beyondFloor({ sandbox, secrets }: Confinement, floor: Floor, place: Place, config: Config): string[] {
  const file = `${place.home}/config.json`;
  const limit = floor.network ?? (floor.sandbox === 'all' ? [] : undefined);
  const hosts = sandbox?.network.filter((host) => limit && !coversHost(limit, host)) ?? [];
  const problems = hosts.map((host) => `lists ${host}, which floor.network does not. Remove it, or add it in ${file}.`);
  if (floor.sandbox !== 'all') return problems;
  const paths = [...(sandbox?.write ?? []), ...(sandbox?.read ?? [])];
  for (const path of paths.filter(
    (one) => !isWithin(realPath(place.project), realPath(pathOf(one, place.project, place))),
  ))
    problems.push(`lists ${path}, and under floor.sandbox "all" no file can add a path outside the project.`);
  for (const name of secrets.filter((one) => !commandOfSecret(one, config)))
    problems.push(
      `names the secret ${name}, and under floor.sandbox "all" only those in "secrets" of ${file} are given.`,
    );
  return problems;
}

function unhonoured({ unit, workflow, confinement, caller }: Use): string | undefined {
  const { sandbox, heldBy, byFloor } = confinement;
  if (byFloor && unit.sandbox === false) return "the operator's floor sandboxes it";
  const own = unit.sandbox ?? (caller?.[1].sandbox && workflow.sandbox ? workflow.sandbox : undefined);
  if (!heldBy || !sandbox || own === undefined) return undefined;
  const isWider =
    !own ||
    own.network.some((host) => !coversHost(sandbox.network, host)) ||
    own.write.some((path) => !sandbox.write.includes(path)) ||
    own.read.some((path) => !sandbox.read.includes(path) && !sandbox.write.includes(path));
  return isWider ? `it has the sandbox of "${heldBy}", which it cannot widen. Put what it needs there` : undefined;
}

function findingsOf(use: Use, { place, config, floor, here }: Circumstances): Finding[] {
  const { unit, confinement } = use;
  const found: Finding[] = [];
  // These depend on the machine or on the caller, so `validate` only warns of them.
  const block = (code: string, message: string): number =>
    found.push({ severity: 'warning', blocksRun: true, code, message, ...unit.site });
  const why = unhonoured(use);
  if (why) {
    const message = `The "sandbox" of "${unit.id}" is not honoured: ${why}.`;
    found.push({ severity: 'warning', code: 'unhonoured-key', message, ...unit.site });
  }
  for (const problem of beyondFloor(confinement, floor, place, config))
    block('beyond-floor', `"${unit.id}" ${problem}`);
  const home = realPath(place.home);
  for (const path of confinement.sandbox?.write ?? []) {
    if (isWithin(home, realPath(pathOf(path, place.project, place))) && !isWithin(home, realPath(place.project)))
      block('invalid-value', `"${unit.id}" cannot write to ${path}: in Tramline's home it could answer a gate.`);
  }
  for (const name of unit.secrets ?? []) {
    const starter = starterOf(use);
    // A node outside the sandbox has all of Tramline's environment, and so has something to hand on.
    const isAtHand = starter && !starter[1].sandbox && !commandOfSecret(name, config);
    if (starter && !starter[1].secrets.includes(name) && !isAtHand) {
      const advice = `A child or an included file takes no secret that the node which starts it lacks. Add secrets: [${name}] to "${starter[0].id}".`;
      block('secret-withheld', `"${unit.id}" names the secret ${name}. ${advice}`);
    }
    const isUsed = here && !(here.isScripted && (performs(use.unit) === 'agent' || unit.irreversible));
    const missing = isUsed ? missingSecret(name, place, config) : undefined;
    if (missing) block('missing-secret', missing);
  }
  return found;
}

export async function checkConfinement(program: Program, circumstances: Circumstances): Promise<Finding[]> {
  const { place, floor, here } = circumstances;
  const uses = [...usesOf(program, floor)];
  const found = uses.flatMap((use) => findingsOf(use, circumstances));
  const first = uses.find(
    (use) => use.confinement.sandbox && (here?.isScripted ? performs(use.unit) === 'process' : performs(use.unit)),
  );
  if (first && here) {
    const { trySandbox } = await import('./trial.ts');
    const trouble = await trySandbox(place);
    const message = trouble
      ? `"${first.unit.id}" needs a sandbox, and ${trouble}`
      : problemWithRoot(place.project, place);
    if (message) found.push({ severity: 'warning', blocksRun: true, code: 'no-sandbox', message, ...first.unit.site });
  }
  // What a workflow gives to all its nodes is said once.
  const said = ({ code, message }: Finding): string =>
    code === 'beyond-floor' ? message.replace(/^"[^"]*"/, '') : message;
  return [...new Map(found.toReversed().map((finding) => [said(finding), finding])).values()].reverse();
}
