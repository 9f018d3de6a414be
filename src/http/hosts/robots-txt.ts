import { escapeBytes } from '../../url/escape-bytes.js';

/** RFC 9309 §2.5 asks that at least 500 KiB be read. */
const MAX_PARSED_BYTES = 512 * 1024;
const LINE = /^\s*(user[ _-]?agent|allow|dis+al+ow|crawl[ _-]?delay)(?:\s*:|\s)([^#]*)/i;
/** Those that mean the same escaped or not. `&`, `=` and `+` do not, nor do `/` and `?` before the query. */
const NEED_NO_ESCAPE = /[\w.~!(),:;@-]/;
/** The products that a user agent names to pass for a browser. */
const BROWSER_WORDS =
  /^(?:mozilla|applewebkit|chrom(?:e|ium)|headlesschrome|safari|gecko|firefox|version|mobile|edge?|opr|msie|trident|build)$/;
const UTF16_BOMS: Readonly<Record<string, string>> = { fffe: 'utf-16le', feff: 'utf-16be' };

interface Rule {
  readonly allows: boolean;
  /** The pattern's text between its wildcards. */
  readonly parts: readonly string[];
  /** For a pattern with a query: the same, with the slashes and question marks in that unescaped. */
  readonly queryParts: readonly string[] | undefined;
  readonly isAnchored: boolean;
  /** Matched against the URL as it is written. */
  readonly isLiteral: boolean;
  readonly length: number;
}

interface Group {
  isPresent: boolean;
  rules: Rule[];
  crawlDelayMs: number;
}

/** What one robots.txt says to one crawler, by RFC 9309. */
export class RobotsTxt {
  readonly crawlDelayMs: number;
  /** Longest first, and `allow` before `disallow`, so that the first match decides. */
  readonly #rules: readonly Rule[];

  constructor(body: Buffer, productToken: string) {
    const group = groupFor(productToken.toLowerCase(), linesOf(body));
    this.crawlDelayMs = group.crawlDelayMs;
    this.#rules = group.rules.toSorted((a, b) => b.length - a.length || Number(b.allows) - Number(a.allows));
  }

  /** About how much memory the rules take. */
  get bytes(): number {
    return this.#rules.reduce((sum, rule) => sum + rule.length + 120 + rule.parts.length * 24, 0);
  }

  /** Whether a URL with this path and query may be fetched. */
  allows(target: string): boolean {
    if (this.#rules.length === 0) return true;
    const text = oneSpelling(target);
    const plain = plainQuery(text);
    const applies = ({ parts, queryParts, isAnchored, isLiteral }: Rule): boolean =>
      matches(parts, isAnchored, isLiteral ? target : text) ||
      (queryParts !== undefined && matches(queryParts, isAnchored, plain));
    return this.#rules.find(applies)?.allows ?? true;
  }
}

/**
 * The name that robots.txt knows a user agent by: its first product that is not a browser's. It is `mybot` for
 * `MyBot/1.0`, `Mozilla/5.0 (compatible; MyBot/1.0)` and `Mozilla/5.0 (X11; Linux) Chrome/120.0 MyBot/1.0`.
 */
export function productToken(userAgent: string): string {
  const text = userAgent.toLowerCase();
  const words = (from: string, pattern: RegExp): string[] => [...from.matchAll(pattern)].map((match) => match[1]!);
  const products = words(text.replaceAll(/\([^)]*\)|like gecko/g, ' '), /(?:^|\s)(\w[\w-]*)(?![\w-]*[:@])/g);
  const names = [...words(text, /compatible; *([\w-]+)/g), ...products, ...words(text, /[\s;(]([a-z][\w-]*)\/\d/g)];
  return names.find((name) => !BROWSER_WORDS.test(name)) ?? /[\w-]+/.exec(text)?.[0] ?? '';
}

/** Each character is one byte, since rules are matched by their bytes. A line that the limit cuts is left out. */
function linesOf(body: Buffer): string[] {
  const start = body.subarray(0, MAX_PARSED_BYTES);
  const utf16 = UTF16_BOMS[start.toString('hex', 0, 2)];
  const text = (utf16 ? Buffer.from(new TextDecoder(utf16).decode(start)) : start).toString('latin1');
  const lines = escapeBytes(text.replace(/^\xef\xbb?\xbf?/, '')).split(/[\r\n]+/);
  return body.length > MAX_PARSED_BYTES ? lines.slice(0, -1) : lines;
}

/** All the groups that name `token` as one, or else all those for `*`. */
function groupFor(token: string, lines: readonly string[]): Group {
  const own: Group = { isPresent: false, rules: [], crawlDelayMs: 0 };
  const anyone: Group = { isPresent: false, rules: [], crawlDelayMs: 0 };
  const addressed = new Set<Group>();
  // A Crawl-delay does not end a run of User-agent lines for the rules (§2.2.4), but is meant for those just above it.
  const delayed = new Set<Group>();
  let previous = '';
  let hasRules = false;

  for (const line of lines) {
    const [, name, rest] = LINE.exec(line) ?? [];
    if (name === undefined) continue;
    const kind = name[0]!.toLowerCase();
    const value = rest!.trim();
    if (kind === 'u') {
      if (hasRules) addressed.clear();
      if (previous !== 'u') delayed.clear();
      hasRules = false;
      const group = /^\*(\s|$)/.test(value) ? anyone : /^[\w-]+/.exec(value)?.[0].toLowerCase() === token && own;
      if (group) {
        group.isPresent = true;
        addressed.add(group);
        delayed.add(group);
      }
    } else if (kind === 'c') {
      const delayMs = Number.parseFloat(value) * 1000;
      for (const group of delayed) if (delayMs > group.crawlDelayMs) group.crawlDelayMs = delayMs;
    } else {
      hasRules = true;
      if (value !== '') for (const group of addressed) group.rules.push(toRule(kind === 'a', value));
    }
    previous = kind;
  }
  return own.isPresent ? own : anyone;
}

function toRule(allows: boolean, pattern: string): Rule {
  const isAnchored = pattern.endsWith('$');
  // Crawlers differ on whether `Allow: /%62` opens `/b`, so a site cannot have meant that. The careful reading holds.
  const isLiteral = allows && /%(3\d|[46][1-9a-f]|[57][\da])/i.test(pattern);
  const written = (isAnchored ? pattern.slice(0, -1) : pattern).split('*');
  const parts = isLiteral ? written : written.map(oneSpelling);
  const whole = parts.join('*');
  const plain = plainQuery(whole);
  const queryParts = !isLiteral && whole.includes('?') ? plain.split('*') : undefined;
  return { allows, parts, queryParts, isAnchored, isLiteral, length: plain.length + Number(isAnchored) };
}

/** In a query, `/` and `?` part nothing, so `?to=%2Fa` is `?to=/a` (RFC 9309 §2.2.2). */
function plainQuery(text: string): string {
  const query = text.indexOf('?');
  if (query < 0 || !text.includes('%', query)) return text;
  return text.slice(0, query) + text.slice(query).replaceAll('%2F', '/').replaceAll('%3F', '?');
}

/** Unescapes what never needs an escape, and escapes what URLs hold either way or a rule can only write escaped. */
function oneSpelling(text: string): string {
  return text.replaceAll(/%[\da-f]{2}|[ "$'*<>[\]^`{|}]/gi, (found) => {
    if (found.length === 1) return `%${found.charCodeAt(0).toString(16).toUpperCase()}`;
    const character = String.fromCharCode(Number.parseInt(found.slice(1), 16));
    return NEED_NO_ESCAPE.test(character) ? character : found.toUpperCase();
  });
}

/** Taking each part at its first place is always best, so no pattern makes this backtrack. */
function matches(parts: readonly string[], isAnchored: boolean, target: string): boolean {
  if (!target.startsWith(parts[0]!)) return false;
  let at = parts[0]!.length;
  const last = parts.length - 1;
  if (last === 0) return !isAnchored || at === target.length;
  for (let index = 1; index < last; index++) {
    at = target.indexOf(parts[index]!, at);
    if (at < 0) return false;
    at += parts[index]!.length;
  }
  const tail = parts[last]!;
  return isAnchored ? target.length - tail.length >= at && target.endsWith(tail) : target.includes(tail, at);
}
