import { createHash } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import pLimit from 'p-limit';
import { PageError } from '../../src/index.js';
import { thumbPath } from './names.js';
import {
  checkWhole,
  EXTENSIONS,
  fit,
  type Picture,
  readPicture,
  type Size,
  thumbnails,
  toJpeg,
  withEndMarker,
} from './picture.js';
import type { MediaStore } from './store.js';
import type { ImagesOptions, MediaKind, Prepared, Wanted } from './types.js';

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
  readonly takesAnyExtension = false;
  readonly #store: MediaStore;
  readonly #options: ImagesOptions;
  readonly #thumbs: readonly Thumb[];
  readonly #limit = pLimit(AT_ONCE);
  readonly #limitHuge = pLimit(1);

  constructor(store: MediaStore, options: ImagesOptions) {
    this.#store = store;
    this.#options = options;
    this.#thumbs = Object.entries(options.thumbs ?? {}).map(([name, [width, height]]) => ({ name, width, height }));
  }

  extensions(): readonly string[] {
    return this.#options.keepFormat ? EXTENSIONS : ['.jpg'];
  }

  scrapyExtensions(): readonly string[] {
    return [];
  }

  companions(hash: string): readonly string[] {
    return this.#thumbs.map(({ name }) => thumbPath(name, hash));
  }

  prepare(file: string, wanted: Wanted): Promise<Prepared | undefined> {
    return this.#withPicture(file, async (picture) => {
      // This comes first, since our decoder reads some such files without a word, and the user's may not.
      const mended = await withEndMarker(picture);
      if (mended !== undefined) writeFileSync(file, mended.bytes);
      return this.#finish(mended ?? picture, file, wanted);
    });
  }

  /** A stored image is held to today's minimum size, and gets today's thumbnails without a download. */
  async reuse(stored: string, wanted: Wanted): Promise<boolean> {
    const sizes = await this.#limit(() => Promise.all(this.companions(wanted.hash).map((path) => this.#sizeOf(path))));
    const hasThumbs = this.#thumbs.every((box, index) => fills(sizes[index], box));
    if (hasThumbs && !this.#options.minWidth && !this.#options.minHeight) return true;
    try {
      const mend = async (picture: Picture): Promise<true> => {
        const stale = this.#thumbs.filter(
          (box, index) => !fills(sizes[index], box) && !fills(sizes[index], fit(picture, box)),
        );
        await this.#writeThumbs(picture, stale, wanted);
        return true;
      };
      return (await this.#store.withFile(stored, (file) => this.#withPicture(file, mend))) ?? false;
    } catch (error) {
      if (error instanceof PageError) return false;
      throw error;
    }
  }

  async #finish(original: Picture, file: string, wanted: Wanted): Promise<Prepared> {
    const isConverted = !this.#options.keepFormat && !original.isPlainJpeg;
    const picture = isConverted ? await toJpeg(original) : original;
    if (isConverted) writeFileSync(file, picture.bytes);
    else if (this.#thumbs.length === 0) await checkWhole(picture);
    await this.#writeThumbs(picture, this.#thumbs, wanted);
    return { extension: picture.extension, checksum: createHash('md5').update(picture.bytes).digest('hex') };
  }

  /** `undefined` if the store has no image there. */
  async #sizeOf(path: string): Promise<Size | undefined> {
    if ((await this.#store.storage.find(path)) === undefined) return undefined;
    return readPicture(await this.#store.withFile(path, async (file) => readFileSync(file))).then(
      ({ width, height }) => ({ width, height }),
      () => undefined,
    );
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

  async #writeThumbs(picture: Picture, thumbs: readonly Thumb[], { hash, context }: Wanted): Promise<void> {
    for (const [index, bytes] of (await thumbnails(picture, thumbs)).entries()) {
      await this.#store.write(thumbPath(thumbs[index]!.name, hash), bytes, context.durable);
    }
  }
}

/** Whether a thumbnail is as large as its box allows. */
function fills(size: Size | undefined, box: Size): boolean {
  return size !== undefined && Math.min(box.width - size.width, box.height - size.height) === 0;
}
