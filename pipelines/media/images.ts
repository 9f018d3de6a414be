import { checkOptions, eachItem, is, usageError } from '../../src/index.js';
import { MEDIA_CHECKS, mediaProcessor } from './stage.js';
import type { ImagesOptions, MediaStage } from './types.js';

const CHECKS = {
  ...MEDIA_CHECKS,
  thumbs: is.object,
  minWidth: is.integer(0),
  minHeight: is.integer(0),
  maxPixels: is.integer(1),
  keepFormat: is.boolean,
};

/**
 * An item stage that stores the URLs in `image_urls` as JPEGs, in Scrapy's layout, and lists them in `images`.
 * An image that fails is left out and reported; its item is kept.
 *
 * @example
 * await run(spider, { itemStages: [images({ store: 'images', thumbs: { small: [100, 100] } })] });
 */
export function images(options: ImagesOptions = {}): MediaStage {
  checkOptions<ImagesOptions>('images()', options, CHECKS);
  for (const [name, box] of Object.entries(options.thumbs ?? {})) {
    if (!/^(?!\.)[^/\\:\0-\x1f]+$/.test(name)) {
      throw usageError(`images(): a thumbnail's name becomes a folder's, so it cannot be ${JSON.stringify(name)}.`);
    }
    if (!is.listOf(is.integer(1)).accepts(box) || box.length !== 2) {
      throw usageError(`images(): the thumbnail "${name}" must be [width, height], in whole pixels from 1.`);
    }
  }
  const stage = eachItem(
    mediaProcessor('images', options, async (store) => {
      const { ImageKind } = await import('./image-kind.js');
      return new ImageKind(store, options);
    }),
  );
  return Object.assign(stage, { media: 'images' as const, options });
}
