// Reads one run through the public API alone, so that it serves any back end and sees only masked values.

import { NO_USAGE } from '../engine/effects.ts';
import type { FeedEvent, NodeRecord, OutlineNode, RunRecord, Usage, WaitingGate } from '../record/record.ts';
import type { RunSource } from '../record/source.ts';
import { addUsage } from '../store/rows.ts';

export type { RunSource };

/** The root run or one child. */
export interface Level {
  record: RunRecord;
  outline: Map<string, OutlineNode>;
  /** The latest visit of each node. */
  latest: Map<string, NodeRecord>;
  /** Its own open gates, by node. */
  gates: Map<string, WaitingGate>;
}

export function levelOf(record: RunRecord): Level {
  return {
    record,
    outline: new Map(record.outline.map((node) => [node.id, node])),
    latest: new Map(record.nodes.map((node) => [node.id, node])),
    gates: new Map(record.waiting.filter(({ scope }) => scope === record.scope).map((gate) => [gate.id, gate])),
  };
}

/** The includes and loop groups that hold a node, innermost first. */
export function groupsAround(level: Level, id: string): string[] {
  const parent = level.outline.get(id)?.parent;
  return parent === undefined ? [] : [parent, ...groupsAround(level, parent)];
}

/** The time that a visit spent at work. */
export function msOf({ startedAt, endedAt, waitedMs = 0 }: NodeRecord): number {
  if (startedAt === null) return 0;
  return Math.max(0, (endedAt === null ? Date.now() : Date.parse(endedAt)) - Date.parse(startedAt) - waitedMs);
}

export function totalOf(visits: NodeRecord[]): { ms: number; turns: number; usage: Usage } {
  return {
    ms: visits.reduce((sum, visit) => sum + msOf(visit), 0),
    turns: visits.reduce((sum, visit) => sum + visit.turns, 0),
    usage: visits.reduce((sum, visit) => addUsage(sum, visit.usage), NO_USAGE),
  };
}

export class RunReader {
  readonly root: Level;
  private readonly runs: RunSource;
  private readonly levels = new Map<string, Level>();

  private constructor(runs: RunSource, record: RunRecord) {
    this.runs = runs;
    this.root = levelOf(record);
    this.levels.set('', this.root);
  }

  static async open(runs: RunSource, run: string): Promise<RunReader> {
    return new RunReader(runs, await runs.record(run));
  }

  get id(): string {
    return this.root.record.id;
  }

  async level(scope: string): Promise<Level> {
    const level = this.levels.get(scope) ?? levelOf(await this.runs.record(this.id, scope));
    this.levels.set(scope, level);
    return level;
  }

  /** A level and all below it, each before its children. Of a graph's node, only the latest children are listed. */
  async below(top: Level = this.root): Promise<Level[]> {
    const found = new Set([top]);
    for (const { record } of found)
      for (const node of record.nodes) for (const { scope } of node.children ?? []) found.add(await this.level(scope));
    return [...found];
  }

  /** Each node that has started, with every visit in which it did. A group's last visit is charged for its members. */
  async visits(level: Level): Promise<Map<string, NodeRecord[]>> {
    const { record } = level;
    const byNode = new Map<string, NodeRecord[]>();
    for (const node of record.nodes) {
      const isOneOfMany = record.shape === 'graph' && node.visit > 1;
      for (const visit of isOneOfMany ? await this.visitsOf(level, node.id) : [node]) {
        if (visit.startedAt === null || visit.status === 'skipped') continue;
        if (!byNode.get(node.id)?.push(visit)) byNode.set(node.id, [visit]);
      }
    }
    const spent = [...byNode].map(([id, visits]) => ({ id, usage: totalOf(visits).usage }));
    for (const { id, usage } of spent)
      for (const group of groupsAround(level, id)) {
        const last = byNode.get(group)?.pop();
        if (last) byNode.get(group)?.push({ ...last, usage: addUsage(last.usage, usage) });
      }
    return byNode;
  }

  visitsOf({ record }: Level, node: string): Promise<NodeRecord[]> {
    return this.runs.visits(this.id, node, record.scope);
  }

  events(scope?: string, node?: string): AsyncIterable<FeedEvent> {
    return this.runs.events(this.id, { scope, node });
  }
}
