import type { Item, ItemContext, ItemStage, Response } from '../../src/index.js';

/** What `images()` and `files()` give. It says how it was made, so that it can be made again with other options. */
export interface MediaStage extends ItemStage {
  readonly media: 'images' | 'files';
  readonly options: ImagesOptions;
}

/** What an item is told of one stored image or file. The fields and their values are Scrapy's. */
export interface MediaResult {
  /** Absolute, and as it was before any redirect. */
  url: string;
  /** Relative to the store, with `/` between folders. */
  path: string;
  /** The MD5 of the stored file, in hex. */
  checksum: string;
  /** `uptodate` if the store had it already. */
  status: 'downloaded' | 'uptodate';
}

/** What a `path` function names a file from. */
export interface MediaName {
  url: string;
  item: Item;
  /** The SHA-1 of `url`, in hex. */
  hash: string;
  /** With its dot, or empty. */
  extension: string;
}

/** The options that `images()` and `files()` share. */
export interface MediaOptions {
  /** The folder or `s3://bucket/prefix` to store into. The default is `IMAGES_STORE`, or for files `FILES_STORE`. */
  store?: string | undefined;
  /** The item's field that lists the URLs. Default `image_urls`, or `file_urls`. */
  urlsField?: string | undefined;
  /** The field that the results go into. Default `images`, or `files`. */
  resultsField?: string | undefined;
  /** The age at which a stored file is fetched again. Default 90. */
  expiresDays?: number | undefined;
  /** Where in the store a file goes, in place of `full/<hash><extension>`. It cannot lead out of the store. */
  path?: ((name: MediaName) => string) | undefined;
  /** The largest download. Default: the crawl's `maxBodyBytes` for images, and 4 GiB for files. */
  maxBodyBytes?: number | undefined;
}

/** A file that an item wants. */
export interface Wanted {
  url: string;
  /** The SHA-1 that names the file and its thumbnails. */
  hash: string;
  context: ItemContext;
  pathFor(this: void, extension: string): string;
}

export interface Prepared {
  extension: string;
  /** Given if the bytes were in memory anyway. */
  checksum?: string;
}

/** What sets images apart from other files. A `PageError` from `prepare` fails that one file. */
export interface MediaKind {
  /** Whether `timeoutMs` limits a whole download, and not each pause in it. */
  readonly timeWhole: boolean;
  /** Whether the server chooses the extension, so that `extensions` is only a guess. */
  readonly takesAnyExtension: boolean;
  /** The extensions that a URL's file may be stored under, likeliest first. */
  extensions(url: string): readonly string[];
  /** Others that Scrapy may have given it. */
  scrapyExtensions(url: string): readonly string[];
  /** Makes the download at `file` ready to move into the store. Gives nothing if it is too small to keep. */
  prepare(file: string, wanted: Wanted, response: Response | undefined): Promise<Prepared | undefined>;
  /** Whether the file that the store already has at `path` will do. */
  reuse(path: string, wanted: Wanted): Promise<boolean>;
  /** The paths of what is stored along with a file: its thumbnails. */
  companions(hash: string): readonly string[];
}

/** The options of `images()`. */
export interface ImagesOptions extends MediaOptions {
  /** Thumbnails by name. Each keeps the image's shape, and fits inside its `[width, height]`. */
  thumbs?: Readonly<Record<string, readonly [width: number, height: number]>> | undefined;
  /** A narrower image is left out. */
  minWidth?: number | undefined;
  /** A lower image is left out. */
  minHeight?: number | undefined;
  /** An image with more pixels fails without being decoded. Default 100,000,000. */
  maxPixels?: number | undefined;
  /** Store each image's own bytes under its own extension, instead of a JPEG. Default false. */
  keepFormat?: boolean | undefined;
}
