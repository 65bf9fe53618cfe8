import type { RunRecord } from './record.ts';

/** The record without its nodes' outputs, prompts and stderr. */
export function briefly(record: RunRecord): RunRecord {
  return { ...record, nodes: record.nodes.map((node) => ({ ...node, output: null, prompt: null, stderr: undefined })) };
}
