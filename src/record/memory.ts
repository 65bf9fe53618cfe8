// What runs have learned. These shapes are public: add fields freely, never rename or remove one.

export type MemoryStatus = 'pending' | 'approved' | 'rejected';

/** An entry as a node is given it. */
export interface RecalledEntry {
  memoryId: string;
  type: string;
  summary: string;
  content: string;
  status: MemoryStatus;
  createdAt: string;
}

/** What one visit of a node asked of the memory, and was given. */
export interface Recall {
  /** The start of it, if it is long. */
  query: string;
  entries: RecalledEntry[];
}

export interface SourceRef {
  kind: string;
  uri: string;
  title?: string;
  sourceTimestamp?: string;
}

export interface MemoryEntry extends RecalledEntry {
  /** What drafted it. All three are null if a person added it. A node in a child has its address, such as `each[2]/fix`. */
  run: string | null;
  workflow: string | null;
  node: string | null;
  sourceRefs: SourceRef[];
  confidence: number | null;
  /** From then on it is not recalled. */
  staleAt: string | null;
  reviewedAt: string | null;
}

export interface MemorySearch {
  /** 10 by default. */
  maxItems?: number;
  /** Only entries that are at most this old. */
  recencyDays?: number;
  /** Also give entries that nobody has reviewed. */
  pending?: boolean;
}

export interface MemoryFilter {
  status?: MemoryStatus;
  limit?: number;
  offset?: number;
}

export type MemoryEdits = Partial<Pick<MemoryEntry, 'type' | 'summary' | 'content'>>;

/** One project's memory. An `id` may be a unique prefix. A process that a run started can only list and search. */
export interface ProjectMemory {
  /** Newest first. */
  list(filter?: MemoryFilter): Promise<MemoryEntry[]>;
  /** What a recall with this query would give, best first. */
  search(text: string, options?: MemorySearch): Promise<MemoryEntry[]>;
  /** The entry is approved at once. */
  add(content: string, options?: Omit<MemoryEdits, 'content'>): Promise<MemoryEntry>;
  approve(id: string, edits?: MemoryEdits): Promise<MemoryEntry>;
  /** A rejected entry is kept, so that no run drafts it again. */
  reject(id: string): Promise<MemoryEntry>;
  /** Deletes the entry, and gives what it was. */
  forget(id: string): Promise<MemoryEntry>;
}
