import sharp, { type Sharp } from 'sharp';
import { messageOf, PageError } from '../../src/index.js';
import { isWebPage } from './sniff.js';

export interface Size {
  width: number;
  height: number;
}

/** An image's bytes, and what its header says. The size is the upright one. */
export interface Picture extends Size {
  bytes: Buffer;
  extension: string;
  /** An RGB JPEG that needs no turning. */
  isPlainJpeg: boolean;
}

const EXTENSION_BY_FORMAT: Readonly<Record<string, string>> = {
  jpeg: '.jpg',
  png: '.png',
  webp: '.webp',
  gif: '.gif',
  heif: '.avif',
  svg: '.svg',
  tiff: '.tiff',
};

export const EXTENSIONS = Object.values(EXTENSION_BY_FORMAT);

/** Cameras write JPEGs that draw warnings and show well, so only errors count. The caller limits the pixels. */
const INPUT = { failOn: 'error', autoOrient: true, limitInputPixels: false } as const;
/** Optimised coding would hold the whole image in memory to save a few percent. */
const JPEG = { quality: 85, optimiseCoding: false };
/** A few bytes of SVG can ask for hours of drawing. */
const TIMEOUT = { seconds: 60 };

const END_MARKER = Buffer.from([0xff, 0xd9]);
const START_OF_SCAN = 0xda;

// No image comes twice, and the cache keeps whole decoders alive without counting their memory.
sharp.cache(false);

/** Reads only the header. The type comes from the bytes, whatever the URL or the server said. */
export async function readPicture(bytes: Buffer): Promise<Picture> {
  try {
    const { format, space, channels, orientation = 1, autoOrient } = await sharp(bytes, INPUT).metadata();
    const isPlainJpeg = format === 'jpeg' && space === 'srgb' && channels === 3 && orientation === 1;
    return { bytes, ...autoOrient, extension: EXTENSION_BY_FORMAT[format] ?? `.${format}`, isPlainJpeg };
  } catch (error) {
    if (isWebPage(bytes)) throw new PageError('not-an-image', 'the answer is a web page, not an image');
    if (!messageOf(error).includes('unsupported image format')) broken(error);
    throw new PageError('not-an-image', 'the answer is not a JPEG, PNG, WebP, GIF, AVIF, SVG or TIFF image');
  }
}

/** The picture as an upright RGB JPEG, white where it was transparent. */
export async function toJpeg(picture: Picture): Promise<Picture> {
  const bytes = await decode(picture).jpeg(JPEG).toBuffer().catch(broken);
  return { ...picture, bytes, extension: '.jpg', isPlainJpeg: true };
}

/** A JPEG of the picture for each box. Decoding is most of the work, so the smaller are made from the largest. */
export async function thumbnails(picture: Picture, boxes: readonly Size[]): Promise<Buffer[]> {
  const sizes = boxes.map((box) => fit(picture, box));
  const largest = sizes.toSorted((a, b) => b.width * b.height - a.width * a.height)[0];
  if (largest === undefined) return [];
  const first = await shrink(decode(picture), largest);
  return Promise.all(sizes.map(async (size) => (size === largest ? first : shrink(sharp(first), size))));
}

/** A cut file has a good header, so only decoding finds it. Decoding to a small size is the cheapest way. */
export async function checkWhole(picture: Picture): Promise<void> {
  await shrink(decode(picture), fit(picture, { width: 64, height: 64 }));
}

/**
 * The picture with its end marker, if it is a JPEG that lacks nothing else. A decoder that meets the marker too early
 * only warns, and in the last rows not even that. But it reads what is put before the marker only if it needs more.
 */
export async function withEndMarker(picture: Picture): Promise<Picture | undefined> {
  if (picture.extension !== '.jpg' || hasEndMarker(picture.bytes)) return undefined;
  const data = picture.bytes.at(-1) === 0xff ? picture.bytes.subarray(0, -1) : picture.bytes;
  const bytes = Buffer.concat([data, END_MARKER]);
  const padded = Buffer.concat([data, Buffer.alloc(256, 0xb6), END_MARKER]);
  try {
    const strict = await sharp(bytes, { ...INPUT, failOn: 'warning' })
      .timeout(TIMEOUT)
      .jpeg(JPEG)
      .toBuffer();
    return strict.equals((await toJpeg({ ...picture, bytes: padded })).bytes) ? { ...picture, bytes } : undefined;
  } catch {
    return undefined;
  }
}

/** Other data may follow the marker, and a thumbnail among the headers has one of its own. */
function hasEndMarker(jpeg: Buffer): boolean {
  let at = 2;
  while (at + 4 <= jpeg.length && jpeg[at] === 0xff && jpeg[at + 1] !== START_OF_SCAN)
    at += jpeg[at + 1] === 0xff ? 1 : 2 + jpeg.readUInt16BE(at + 2);
  return jpeg.lastIndexOf(END_MARKER) >= at;
}

function shrink(image: Sharp, size: Size): Promise<Buffer> {
  // At a thumbnail's size, cubic looks like Lanczos for less work.
  return image
    .resize({ ...size, fit: 'fill', kernel: 'cubic' })
    .jpeg(JPEG)
    .toBuffer()
    .catch(broken);
}

function decode({ bytes }: Picture): Sharp {
  return sharp(bytes, INPUT).timeout(TIMEOUT).flatten({ background: '#fff' });
}

/** The picture's shape inside a box, never enlarged. */
export function fit({ width, height }: Size, box: Size): Size {
  const scale = Math.min(1, box.width / width, box.height / height);
  return { width: Math.max(1, Math.round(width * scale)), height: Math.max(1, Math.round(height * scale)) };
}

function broken(error: unknown): never {
  const reason = messageOf(error).split('\n')[0];
  throw new PageError('broken-image', `the image is cut short, damaged or cannot be converted: ${reason}`, {
    cause: error,
  });
}
