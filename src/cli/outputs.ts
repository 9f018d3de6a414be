import { fstatSync } from 'node:fs';
import { type CrawlOptions, type ItemProcessor, usageError } from '../index.js';
import type { CrawlFlags } from './flags/crawl-flags.js';

/** A stage that `eachItem` made of a processor. Those for media say what they were made with. */
interface Stage {
  processor?: ItemProcessor & { options?: { store?: string } };
}

export interface Outputs extends Pick<CrawlOptions, 'sinks' | 'itemStages'> {
  imagesStore?: string | undefined;
}

/** The sinks of `-o`, which replace those of `base`; and its item stages, followed by those for the media stores. */
export async function outputsOf(flags: CrawlFlags, base: CrawlOptions): Promise<Outputs> {
  const { output: targets, key } = flags;
  const { IMAGES_STORE, FILES_STORE } = process.env;
  const isDatabase = (target: string): boolean => /^mongodb|\.(?:sqlite3?|db)$/i.test(target);
  if (key !== undefined && !targets?.some(isDatabase))
    throw usageError('--key needs -o with MongoDB or a .sqlite file.');
  if (flags.thumb !== undefined && !IMAGES_STORE) throw usageError('--thumb needs --images-store DIR.');
  if (targets === undefined && !IMAGES_STORE && !FILES_STORE) return {};

  // @ts-ignore
  const { files, images, output } = await import('../../pipelines/index.js');
  const sinks = targets?.map((target) => output(target, { key: isDatabase(target) ? key : undefined }));
  const itemStages = [...(base.itemStages ?? [])];
  const own = [...itemStages, ...(sinks ?? base.sinks ?? [])].flat() as Stage[];
  const has = (name: string): boolean => own.some((stage) => stage.processor?.name === name);
  if (IMAGES_STORE && !has('images'))
    itemStages.push(images({ thumbs: flags.thumb && Object.fromEntries(flags.thumb) }));
  if (FILES_STORE && !has('files')) itemStages.push(files());
  return { sinks, itemStages, imagesStore: IMAGES_STORE };
}

/** Whether items go to stdout, and from there into another program. */
export function feedsPipe({ output }: CrawlFlags, { sinks }: CrawlOptions): boolean {
  return (!sinks?.length || output?.includes('-') === true) && fstatSync(process.stdout.fd).isFIFO();
}
