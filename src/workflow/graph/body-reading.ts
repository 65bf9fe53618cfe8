import type { ShellBody } from '../model.ts';
import type { TextContext } from './references.ts';

export interface BodyReading {
  /** Completed in place. */
  body: ShellBody;
  language: 'bash' | 'javascript' | 'python';
  /** The source as written, or the text of a named script. */
  text: string;
  context: TextContext;
}
