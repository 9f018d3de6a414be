import { files, images } from 'crawlpipe/pipelines';
import { describe, expect, test } from 'vitest';
import { hasS3, s3Bucket } from '../support/s3.ts';
import { page, send, serve } from '../support/site.ts';
import { bytes, crawlItems, describeImage, fullPath, JPEG, md5Of, sha1 } from './support.ts';

describe.runIf(hasS3)('a store in S3', () => {
  test('keeps images, fetches none again, and makes new thumbnails from its own copy', async () => {
    const { s3, Bucket, target, keys, download } = await s3Bucket();
    const site = await serve({ '/': page('home'), '/a.jpg': bytes(JPEG) });
    const [url, store] = [site.url('/a.jpg'), target('media/')];
    const crawl = async (thumbs) =>
      (await crawlItems(site.url(), [{ image_urls: [url] }], images({ store, thumbs }))).items[0].images;

    const first = await crawl({ small: [10, 10] });
    expect(await keys()).toEqual([`media/${fullPath(url)}`, `media/thumbs/small/${sha1(url)}.jpg`]);
    expect((await s3.headObject({ Bucket, Key: `media/${fullPath(url)}` })).ContentType).toBe('image/jpeg');
    expect(first).toEqual([{ url, path: fullPath(url), checksum: md5Of((await download())[0]), status: 'downloaded' }]);
    expect(await crawl({ small: [10, 10], big: [20, 20] })).toEqual([{ ...first[0], status: 'uptodate' }]);
    expect(await describeImage((await download('media/thumbs/big'))[0])).toBe('jpeg 20x10x3');
    expect(site.hits('/a.jpg')).toHaveLength(1);
  });

  test('finds a file whose server named it, and a name that no key can have costs one file', async () => {
    const { target } = await s3Bucket();
    const named = send(200, { 'content-disposition': 'attachment; filename=report.pdf' }, '%PDF-1.4');
    const site = await serve({ '/': page('home'), '/get': named, '/long': bytes('text') });
    const path = ({ url, hash, extension }) => (url.endsWith('long') ? 'x'.repeat(2000) : hash + extension);
    for (const status of ['downloaded', 'uptodate']) {
      const stage = files({ store: target(''), path });
      const { items, codes } = await crawlItems(site.url(), [{ file_urls: ['/get', '/long'] }], stage);
      expect(items[0].files).toMatchObject([{ path: `${sha1(site.url('/get'))}.pdf`, status }]);
      expect(codes).toEqual({ long: 'bad-path' });
    }
  });

  test('that is missing fails before any page', async () => {
    const site = await serve({ '/': page('home') });
    await expect(crawlItems(site.url(), [], images({ store: 's3://absent' }))).rejects.toThrow(/bucket does not exist/);
    expect(site.log).toEqual([]);
  });
});
