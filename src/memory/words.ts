// From any text to the words that FTS5 indexes and searches.

/** Nearly every entry has one of these, so a match on them alone would recall everything. */
const COMMON = new Set(
  `a about an and are as at be been but by can could did do does for from had has have how i if in into is it its me my
  of on or our s should so t than that the their them then there these they this those to was we were what when where
  which who why will with would you your`.split(/\s+/),
);

/** FTS5 parts words at spaces and punctuation, and these scripts are written without spaces. */
const UNSPACED = /[\p{Script=Han}\p{Script=Hiragana}\p{Script=Katakana}]/gu;

/** SQLite's bindings cut text at a NUL. */
export function searchable(text: string): string {
  return text.normalize('NFKC').replaceAll('\0', ' ').replace(UNSPACED, ' $& ');
}

/** Each distinct word, quoted, since `NOT`, `NEAR` and punctuation are syntax in an FTS5 query. */
export function termsOf(text: string): string[] {
  const words = [...new Set(searchable(text).match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu))];
  const telling = words.filter((word) => !COMMON.has(word.toLowerCase()));
  return (telling.length > 0 ? telling : words).map((word) => `"${word}"`);
}
