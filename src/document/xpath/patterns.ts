import { Recent } from '../../model/recent.js';
import { globalRegex } from '../regex.js';

const patterns = new Recent<RegExp>(200);

/** A global regex for a pattern of `re:test()`, which matches what it matches in Scrapy. */
export function patternOf(source: string, flags: string): RegExp {
  const key = `${flags.includes('i') ? 'i' : '-'}${source}`;
  let pattern = patterns.get(key);
  if (pattern !== undefined) return pattern;
  pattern = globalRegex(source);
  if (flags.includes('i') && !pattern.ignoreCase) pattern = new RegExp(pattern, `${pattern.flags}i`);
  patterns.set(key, pattern);
  return pattern;
}
