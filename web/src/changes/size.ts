import type { ChangedFile } from '../api/types.ts';

export const LINE_PX = 20;

/** About how tall a file's diff is, with its heading and a few unchanged lines. */
export const heightOf = ({ additions, deletions }: ChangedFile): number => (additions + deletions + 8) * LINE_PX;
