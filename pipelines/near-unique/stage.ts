import { drop, is, type Item, type ItemContext, type ItemStage, usageError } from '../../src/index.js';
import { comparingStage } from '../comparing-stage.js';
import { keyOf, similarity, type Sketch, sketchOf, THRESHOLD } from './sketch.js';

/**
 * An item stage that drops an item whose text nearly equals an earlier one's, as a repost's does. The text is a field,
 * or what a function gives. With a job, it remembers across resumes and workers. An item that has no text is kept.
 *
 * @example
 * await run(news, { itemStages: [nearUnique('text')] });
 */
export function nearUnique<T extends object = Item>(by: string | ((item: T) => unknown)): ItemStage {
  if (typeof by !== 'function' && !is.string.accepts(by))
    throw usageError('nearUnique() takes the name of a field, or a function.');
  const name = `nearUnique(${typeof by === 'function' ? 'function' : by})`;
  return comparingStage<T>(name, 'text', async (item, prefix, context) => {
    const value = typeof by === 'function' ? await by(item) : (item as Item)[by];
    const sketch = sketchOf(
      [value]
        .flat()
        .filter((part) => typeof part === 'string')
        .join('\n'),
    );
    return sketch && ((await isFirst(sketch, keyOf(prefix).slice(0, 5), context)) || drop('near-duplicate'));
  });
}

/**
 * Each band belongs to the first text that has it, for good, so a replayed page gets the same answer. The bands are
 * taken in order, up to the first that a near copy holds. So of two workers that race with copies, exactly one stops.
 */
async function isFirst({ id, bits, bands }: Sketch, prefix: string, context: ItemContext): Promise<boolean> {
  if (!(await context.claim(prefix + id))) return false;
  await context.remember(prefix + id, bits.toString('base64'));
  const compared = new Set([id]);
  for (const band of bands) {
    const holder = await context.remember(prefix + band, id);
    if (compared.size === compared.add(holder).size) continue;
    const other = Buffer.from(await context.remember(prefix + holder, ''), 'base64');
    // A page that is replayed after a crash may have changed a little. Only that page can claim its former text again.
    if (similarity(bits, other) >= THRESHOLD && !(await context.claim(prefix + holder))) return false;
  }
  return true;
}
