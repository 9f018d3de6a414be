import { linksIn } from './text.js';

/** An item that a query matches. `body` is `marked` without its links' targets. */
export interface Match {
  readonly url: string | null;
  readonly marked: string;
  readonly body: string;
}

/** A page with this share of its text in links is an index, which links to everything and so vouches for nothing. */
const INDEX_FROM = 1 / 3;
/**
 * What each adds, as a share of the best BM25 score. Linking pages count by their logarithm. They were chosen on the
 * manuals of Python, Django and SQLite, with the queries of bench/search-quality.mjs.
 */
const WEIGHTS = { ownText: 1, linking: 0.17, naming: 0.27 };

/**
 * What links say of each match. Pages that touch on a subject link to the one that explains it, often by its name, and
 * that one is mostly text of its own.
 */
export function standingsOf(matches: readonly Match[], typed: string): number[] {
  const [linking, naming] = [new Map<string | null, number>(), new Map<string | null, number>()];
  const linkedShares = matches.map(({ url, marked, body }) => {
    const links = linksIn(marked);
    const share = links.reduce((sum, { label }) => sum + label.length, 0) / Math.max(1, body.length);
    const vouched = share < INDEX_FROM ? links.filter(({ page }) => page !== url) : [];
    count(linking, vouched);
    count(
      naming,
      vouched.filter(({ label }) => label.replaceAll('\\', '').toLowerCase().includes(typed)),
    );
    return share;
  });
  return matches.map(
    ({ url }, index) =>
      WEIGHTS.ownText * (1 - linkedShares[index]!) +
      WEIGHTS.linking * Math.log1p(linking.get(url) ?? 0) +
      WEIGHTS.naming * Math.log1p(naming.get(url) ?? 0),
  );
}

/** A page counts once for each page that it links to. */
function count(counts: Map<string | null, number>, links: readonly { page: string }[]): void {
  for (const page of new Set(links.map((link) => link.page))) counts.set(page, (counts.get(page) ?? 0) + 1);
}
