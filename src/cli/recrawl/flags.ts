import { type CrawlOptions, type RecrawlOptions, usageError } from '../../index.js';
import { flag, repeated } from '../flags/flag.js';
import { durationMs, share } from '../flags/values.js';

export interface RecrawlFlags {
  recrawl?: true;
  every?: number;
  ignoreField?: string[];
  maxRemovedShare?: number;
  trustLastmod?: number;
  additionsOnly?: true;
}

export const RECRAWL_FLAGS = [
  flag('--recrawl', 'give only the items that were added, changed or removed since the last round'),
  flag('--every <duration>', 'start a round this often, as 10m', durationMs).implies({ recrawl: true }),
  repeated('--ignore-field <field>', 'a change of this field does not count'),
  flag('--max-removed-share <share>', 'a round that would remove more removes nothing (0.5)', share),
  flag('--trust-lastmod <duration>', "how long a sitemap's lastmod is trusted (7d)", durationMs),
  flag('--additions-only', 'give only new items, and never revisit their pages'),
];

/** The flags over the spider's own `recrawl`. `undefined` if the crawl is none. */
export function recrawlOf(flags: RecrawlFlags & { key?: string[] }, base: CrawlOptions): RecrawlOptions | undefined {
  if (!flags.recrawl && !base.recrawl) {
    const stray = RECRAWL_FLAGS.find((option) => option.attributeName() in flags);
    if (stray !== undefined) throw usageError(`${stray.long} needs --recrawl.`);
    return undefined;
  }
  const own = typeof base.recrawl === 'object' ? base.recrawl : {};
  return {
    version: own.version,
    key: flags.key ?? own.key ?? 'url',
    ignore: [...(own.ignore ?? []), ...(flags.ignoreField ?? [])],
    maxRemovedShare: flags.maxRemovedShare ?? own.maxRemovedShare,
    maxAgeMs: flags.trustLastmod ?? own.maxAgeMs,
    additionsOnly: flags.additionsOnly ?? own.additionsOnly,
  };
}
