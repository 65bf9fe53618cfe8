import type { Builtin } from '../../expression/types.ts';
import type { Dialect } from '../model.ts';

/** How a dialect reads the markers in a text, such as `$id.output`. */
export interface MarkerRules {
  dialect: Dialect;
  missingField: 'fail' | 'empty';
  builtins: ReadonlyMap<string, Builtin>;
  /** Markers of a feature that is not honoured, with the text that they give. */
  constants?: ReadonlyMap<string, string>;
  /** `$INPUTS.name`, in `when` too; `$id.field` in `when`; and `with` on commands and scripts. */
  shorthands?: true;
  /** Codes of errors that are only warnings here. */
  lenient: readonly string[];
}
