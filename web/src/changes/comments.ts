import type { LineComment } from '../api/types.ts';

/** The comments on a gate's diff that are yet to be sent. */
export interface Review {
  comments: LineComment[];
  /** Absent once the gate has closed. */
  onChange?(comments: LineComment[]): void;
  /** The diff is not from the start of the run, so a removed line's number would mean another line to the rework. */
  newLinesOnly?: boolean;
}

export const isSameLine = (a: LineComment, b: LineComment): boolean =>
  a.path === b.path && a.line === b.line && a.side === b.side;

export const placeOf = ({ path, line, side }: LineComment): string =>
  `${path}:${line}${side === 'old' ? ' (before the change)' : ''}`;
