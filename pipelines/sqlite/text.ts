/** Scripts that are written without spaces, or whose words take endings that no English stemmer knows. */
const UNSPACED = ['Han', 'Hiragana', 'Katakana', 'Hangul', 'Thai', 'Lao', 'Khmer', 'Myanmar']
  .map((script) => `\\p{sc=${script}}`)
  .join('');
const RUN = `[${UNSPACED}ー〆]+`;
export const LETTER = `[[\\p{L}\\p{N}\\p{M}]--[${UNSPACED}ー〆]]`;
const PIECE = new RegExp(`${LETTER}+|${RUN}`, 'gv');
const STARTS_RUN = new RegExp(`^[${UNSPACED}ー〆]`, 'v');
/** No language has so many on one letter, and normalising sorts them in quadratic time. */
const PILE_OF_MARKS = /[\p{M}\uFF9E\uFF9F]{31,}/gu;

/** Of an item's text, this much is searched. */
const MAX_CHARACTERS = 2_000_000;
const UNSEARCHED_FIELDS = new Set(['_id', 'url', '_change', '_previous']);
const SAMPLES = 20;
const TITLE_FIELDS = ['title', 'headline', 'name'];
const URL_OR_TIME = /^(?:(?:https?:\/\/|data:)\S*|\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)?)$/;
/** A label may be missing from the match, as one that holds an image is. The bounds keep the search linear. */
const MARKDOWN_LINK =
  /(?:!?(?<!\\)\[((?:[^[\]\\\n]|\\.){0,1000}))?\]\(([a-z][a-z\d+.-]{1,20}:(?:[^\s()\\]|\\.){1,8000})(?: "[^"\n[]{0,1000}")?\)/g;

/** Words that nearly every English page has. */
export const STOP_WORDS: ReadonlySet<string> = new Set(
  'a an and are as at be by do does for from how i in is it of on or that the this to was what with'.split(' '),
);

/** The words of a text and its runs of unspaced script, in lower case and in their usual forms. */
export function piecesOf(text: string): string[] {
  return usualForm(text).match(PIECE) ?? [];
}

export function usualForm(text: string): string {
  return text.replaceAll(PILE_OF_MARKS, ' ').normalize('NFKC').toLowerCase();
}

export function isRun(piece: string): boolean {
  return piece >= '\u0E00' && STARTS_RUN.test(piece);
}

/** Each two neighbouring characters of a run; the character itself if it is alone. */
export function pairsOf(run: string): string[] {
  const characters = Array.from(run);
  return characters.length === 1 ? characters : characters.slice(1).map((second, index) => characters[index] + second);
}

/**
 * What is indexed of a text. A run gives its pairs, so that a word of any length is a phrase of rare tokens, and then
 * its characters, which find one-character words and keep a phrase from running on into the next run.
 */
export function tokensOf(text: string): string[] {
  const tokens: string[] = [];
  for (const piece of piecesOf(text)) {
    if (!isRun(piece)) tokens.push(piece);
    else for (const token of pairsOf(piece)) tokens.push(token);
    if (isRun(piece) && piece.length > 1) for (const character of piece) tokens.push(character);
  }
  return tokens;
}

/** The tokens that a text repeats most. */
export function topicsOf(tokens: readonly string[], count: number): string[] {
  const times = new Map<string, number>();
  for (const token of tokens) times.set(token, (times.get(token) ?? 0) + 1);
  const repeated = [...times].filter(([token, seen]) => seen > 1 && !STOP_WORDS.has(token));
  return repeated
    .toSorted((a, b) => b[1] - a[1])
    .slice(0, count)
    .map(([token]) => token);
}

export interface Text {
  readonly title: string | undefined;
  /** With its Markdown links as they were written. */
  readonly marked: string;
}

/** Puts `label` in place of each Markdown link, where `$1` is the link's own. */
export function withoutLinks(text: string, label = '$1'): string {
  return text.includes('](') ? text.replaceAll(MARKDOWN_LINK, label) : text;
}

/** The Markdown links in a text. `page` is the target without its fragment. */
export function linksIn(text: string): { label: string; page: string }[] {
  return Array.from(text.matchAll(MARKDOWN_LINK), ([, label = '', target = '']) => ({
    label,
    page: target.split('#', 1)[0]!.replaceAll('\\', ''),
  }));
}

/** An item's title, and all its other text but addresses, times and the records of stored media. */
export function textOf(item: Record<string, unknown>): Text {
  const titleField = TITLE_FIELDS.find((name) => typeof item[name] === 'string' && item[name] !== '');
  const names = isArticle(item)
    ? new Set(['markdown', ...Object.keys(item).filter((name) => name !== 'text')])
    : Object.keys(item);
  const waiting = [...names]
    .filter((name) => name !== titleField && !UNSEARCHED_FIELDS.has(name))
    .map((name) => item[name])
    .toReversed();
  const texts: string[] = [];
  while (waiting.length > 0) {
    const value = waiting.pop();
    if (typeof value === 'string' && !URL_OR_TIME.test(value)) texts.push(value);
    if (typeof value !== 'object' || value === null || ('checksum' in value && 'path' in value)) continue;
    for (const part of Object.values(value).toReversed()) waiting.push(part);
  }
  const title = titleField && (item[titleField] as string).slice(0, MAX_CHARACTERS);
  return { title, marked: texts.join('\n').slice(0, MAX_CHARACTERS) };
}

/** Whether an item has the same text twice, as `page.article()` gives it. A user's own `text` is another. */
function isArticle({ authors, text, markdown }: Record<string, unknown>): boolean {
  if (!Array.isArray(authors) || typeof text !== 'string' || typeof markdown !== 'string') return false;
  if (text.length > 2 * markdown.length) return false;
  // Markup may cut through some of the samples.
  const samples = Array.from({ length: SAMPLES }, (_, at) => Math.floor((at * text.length) / (SAMPLES + 1)));
  const words = samples.map(
    (at) => /[\p{L}\p{N}][\p{L}\p{N} ]{0,11}/u.exec(text.slice(at, at + 200))?.[0].trim() ?? '',
  );
  return words.filter((word) => markdown.includes(word)).length >= SAMPLES * 0.7;
}
