import { checkOptions, eachItem } from '../../src/index.js';
import { FILE_KIND } from './file-kind.js';
import { MEDIA_CHECKS, mediaProcessor } from './stage.js';
import type { MediaOptions, MediaStage } from './types.js';

/**
 * An item stage that streams the URLs in `file_urls` to disk, and lists what it stored in `files`.
 * A file that fails is left out and reported; its item is kept.
 *
 * @example
 * await run(spider, { itemStages: [files({ store: 'reports' })] });
 */
export function files(options: MediaOptions = {}): MediaStage {
  checkOptions('files()', options, MEDIA_CHECKS);
  const { maxBodyBytes = 4 * 2 ** 30 } = options;
  const stage = eachItem(mediaProcessor('files', { ...options, maxBodyBytes }, () => FILE_KIND));
  return Object.assign(stage, { media: 'files' as const, options });
}
