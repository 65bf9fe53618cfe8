import type { Topology } from './topology.ts';

/**
 * Counts what each unsettled node still waits for, so that one node settling costs only its own edges.
 * A finished node below one that runs again is unsettled too: it holds back what lies below it, and is then
 * passed through. All of this is derived from the state, and never stored.
 */
export class Frontier {
  private readonly topology: Topology;
  private readonly onReady: (id: string) => void;
  private readonly waiting = new Map<string, number>();
  private readonly openGroups = new Set<string>();
  /** Unsettled members by group, and unsettled outer nodes by layer. */
  private readonly counts = new Map<string | number, number>();
  private readonly laterLayers = new Map<number, string[]>();
  private layer = 0;

  constructor(topology: Topology, onReady: (id: string) => void) {
    this.topology = topology;
    this.onReady = onReady;
  }

  get isEmpty(): boolean {
    return this.waiting.size === 0;
  }

  isUnsettled(id: string): boolean {
    return this.waiting.has(id);
  }

  isReady(id: string): boolean {
    return this.waiting.get(id) === 0;
  }

  hasUnsettledMembers(group: string): boolean {
    return (this.counts.get(group) ?? 0) > 0;
  }

  private bucketOf(id: string): string | number {
    const layered = this.topology.graph.scheduling === 'layered';
    return this.topology.node(id).parent ?? (layered ? this.topology.layerOf(id) : 0);
  }

  private count(id: string, by: number): void {
    const bucket = this.bucketOf(id);
    this.counts.set(bucket, (this.counts.get(bucket) ?? 0) + by);
    if (typeof bucket === 'number') this.layer = Math.min(this.layer, bucket);
  }

  /** Unsettles these nodes and the settled ones below them. Gives every node whose wait has changed. */
  reopen(ids: string[]): Set<string> {
    const touched = new Set(ids);
    const asked = new Set(ids);
    for (const id of touched) {
      const wasSettled = !this.waiting.has(id);
      if (wasSettled) this.count(id, 1);
      if (asked.has(id)) this.openGroups.delete(id);
      this.waiting.set(id, 0);
      if (wasSettled) for (const next of this.topology.followersOf(id)) touched.add(next);
    }
    for (const id of touched) {
      const { parent } = this.topology.node(id);
      const unopened = parent !== undefined && !this.openGroups.has(parent) ? 1 : 0;
      this.waiting.set(id, this.topology.waitsFor(id).filter((other) => this.waiting.has(other)).length + unopened);
    }
    for (const id of touched) if (this.isReady(id)) this.announce(id);
    return touched;
  }

  /** Lets a group's members be considered. */
  open(group: string): void {
    if (this.openGroups.has(group)) return;
    this.openGroups.add(group);
    for (const member of this.topology.membersOf(group)) this.release(member);
  }

  settle(id: string): void {
    if (!this.waiting.delete(id)) return;
    this.count(id, -1);
    this.open(id);
    for (const next of this.topology.followersOf(id)) this.release(next);
    while (this.counts.get(this.layer) === 0) {
      const next = this.laterLayers.get(++this.layer) ?? [];
      this.laterLayers.delete(this.layer);
      for (const waiter of next) this.onReady(waiter);
    }
  }

  private release(id: string): void {
    const left = this.waiting.get(id);
    if (!left) return;
    this.waiting.set(id, left - 1);
    if (left === 1) this.announce(id);
  }

  private announce(id: string): void {
    const bucket = this.bucketOf(id);
    if (typeof bucket === 'string' || bucket <= this.layer) this.onReady(id);
    else if (!this.laterLayers.get(bucket)?.push(id)) this.laterLayers.set(bucket, [id]);
  }
}
