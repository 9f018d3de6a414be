import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import pLimit from 'p-limit';
import { PageError } from '../../src/index.js';
import type { Folder } from './folder.js';
import { thumbPath } from './names.js';
import { checkWhole, EXTENSIONS, type Picture, readPicture, type Size, thumbnails, toJpeg } from './picture.js';
import type { ImagesOptions, MediaKind, Prepared } from './types.js';

/** Above this, a decoded image may take hundreds of megabytes, so such images go one at a time. */
const HUGE_PIXELS = 16_000_000;
/** Only these images are in memory. With twice as many as Node has threads for them, no thread waits for its next. */
const AT_ONCE = 8;

interface Thumb extends Size {
  name: string;
}

/** Images: checked, converted and given thumbnails. Importing this module loads sharp. */
export class ImageKind implements MediaKind {
  // A webcam's image never ends.
  readonly timeWhole = true;
  readonly #folder: Folder;
  readonly #options: ImagesOptions;
  readonly #thumbs: readonly Thumb[];
  readonly #limit = pLimit(AT_ONCE);
  readonly #limitHuge = pLimit(1);

  constructor(folder: Folder, options: ImagesOptions) {
    this.#folder = folder;
    this.#options = options;
    this.#thumbs = Object.entries(options.thumbs ?? {}).map(([name, [width, height]]) => ({ name, width, height }));
  }

  extensions(): readonly string[] {
    return this.#options.keepFormat ? EXTENSIONS : ['.jpg'];
  }

  scrapyExtensions(): readonly string[] {
    return [];
  }

  prepare(file: string, { hash }: { hash: string }): Promise<Prepared | undefined> {
    return this.#withPicture(file, async (original) => {
      const isConverted = !this.#options.keepFormat && !original.isPlainJpeg;
      const picture = isConverted ? await toJpeg(original) : original;
      if (isConverted) writeFileSync(file, picture.bytes);
      else if (this.#thumbs.length === 0) await checkWhole(picture);
      await this.#writeThumbs(picture, this.#thumbs, hash);
      return { extension: picture.extension, checksum: createHash('md5').update(picture.bytes).digest('hex') };
    });
  }

  /** A stored image is held to today's minimum size, and gets the thumbnails that it lacks without a download. */
  async reuse(file: string, hash: string): Promise<boolean> {
    const found = this.#thumbs.map(({ name }) => this.#folder.find(thumbPath(name, hash)));
    const missing = this.#thumbs.filter((_, index) => found[index] === undefined);
    if (missing.length === 0 && !this.#options.minWidth && !this.#options.minHeight) return true;
    try {
      const isLargeEnough = await this.#withPicture(file, async (picture) => {
        await this.#writeThumbs(picture, missing, hash);
        return true;
      });
      return isLargeEnough ?? false;
    } catch (error) {
      if (error instanceof PageError) return false;
      throw error;
    }
  }

  /** Gives `use` the image in a file when its turn comes; `undefined` if it is under the minimum size. */
  #withPicture<T>(file: string, use: (picture: Picture) => Promise<T>): Promise<T | undefined> {
    const { minWidth = 0, minHeight = 0, maxPixels = 100_000_000 } = this.#options;
    return this.#limit(async () => {
      // From bytes, because an SVG that is read from a path may draw the files beside it.
      const picture = await readPicture(readFileSync(file));
      const { width, height } = picture;
      if (width * height > maxPixels) {
        throw new PageError(
          'too-many-pixels',
          `the image is ${width}x${height}, over the ${maxPixels} pixels of maxPixels`,
        );
      }
      if (width < minWidth || height < minHeight) return undefined;
      return width * height > HUGE_PIXELS ? this.#limitHuge(use, picture) : use(picture);
    });
  }

  async #writeThumbs(picture: Picture, thumbs: readonly Thumb[], hash: string): Promise<void> {
    for (const [index, bytes] of (await thumbnails(picture, thumbs)).entries()) {
      await this.#folder.write(thumbPath(thumbs[index]!.name, hash), bytes);
    }
  }
}
