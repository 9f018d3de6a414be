import { fstatSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { ImagesOptions, MediaStage } from '../../pipelines/index.js';
import {
  type Branch,
  type Item,
  type ItemStep,
  type LayeredOptions,
  type Listeners,
  type Logger,
  usageError,
} from '../index.js';
import type { CrawlFlags } from './flags/crawl-flags.js';
import { pipelines } from './on-demand.js';
import { recrawlOf } from './recrawl/flags.js';

export interface Outputs {
  sinks: readonly Branch[];
  itemStages: readonly ItemStep[];
}

const VARIABLES = { images: 'IMAGES_STORE', files: 'FILES_STORE' } as const;
const TABLE = /^(?:postgres|mysql|mariadb)|[.:](?:[ct]sv|parquet|xlsx)\b/i;
const NO_ARTICLE = {
  title: null,
  authors: null,
  published: null,
  modified: null,
  siteName: null,
  language: null,
  image: null,
};
const FIELDS = { images: 'image_urls', files: 'file_urls' } as const;

/** The sinks of `-o`, which replace those of `base`; and its item stages, with those that the media flags ask for. */
export function outputsOf(flags: CrawlFlags, base: LayeredOptions): Outputs {
  const { output: targets, rotateRows, columns, escapeFormulas } = flags;
  const recrawl = recrawlOf(flags, base);
  const key = recrawl?.key ?? flags.key;
  for (const [flag, isGiven, fits, what] of [
    [
      '--key',
      key !== undefined && recrawl === undefined,
      /^(?!s3:)[\w+]+:\/\/|[.:](?:sqlite3?|db)$/i,
      'a database or an index',
    ],
    ['--rotate-rows', rotateRows !== undefined, /\{part\}/, '{part} in its name, as in items-{part}.jsonl'],
    ['--columns', columns !== undefined, TABLE, 'a table'],
    ['--no-escape-formulas', !escapeFormulas, /[.:][ct]sv\b/i, 'a CSV file'],
  ] as const)
    if (isGiven && !targets?.some((target) => fits.test(target))) throw usageError(`${flag} needs -o with ${what}.`);
  const options = { key, rotateRows, columns, escapeFormulas };
  let outputs: Outputs = { sinks: base.sinks ?? [], itemStages: base.itemStages ?? [] };
  if (targets !== undefined)
    outputs.sinks = targets.map((target) => {
      const sink = pipelines().output(target, options);
      // A table may take its columns from the first items, and an article leaves out what it lacks.
      return flags.article && TABLE.test(target)
        ? [(item: Item) => ({ url: item.url, ...NO_ARTICLE, ...item }), sink]
        : sink;
    });
  // It goes before the media stages, so that a copy costs no download.
  if (flags.nearUnique !== undefined) {
    const media = outputs.itemStages.findIndex((stage) => (stage as MediaStage).media !== undefined);
    outputs.itemStages = outputs.itemStages.toSpliced(
      media < 0 ? Infinity : media,
      0,
      pipelines().nearUnique(flags.nearUnique),
    );
  }
  const thumbs = flags.thumb && { thumbs: Object.fromEntries(flags.thumb) };
  outputs = withMedia(outputs, 'images', { ...storeOption(flags.imagesStore), ...thumbs });
  if (thumbs && imagesStoreOf(outputs) === undefined) throw usageError('--thumb needs --images-store DIR.');
  return withMedia(outputs, 'files', storeOption(flags.filesStore));
}

function storeOption(store: string | undefined): ImagesOptions {
  return store === undefined ? {} : { store };
}

/** Lays the flags over the spider's own stages of this kind. If it has none, a flag or the variable adds one. */
function withMedia(outputs: Outputs, media: MediaStage['media'], changes: ImagesOptions): Outputs {
  const own = mediaStages(outputs, media);
  if (Object.keys(changes).length === 0 && (own.length > 0 || !process.env[VARIABLES[media]])) return outputs;
  const make = pipelines()[media];
  if (own.length === 0) return { ...outputs, itemStages: [...outputs.itemStages, make(changes)] };

  const remade = <Part>(part: Part): Part | MediaStage => {
    const stage = own.find((candidate) => candidate === part);
    return stage === undefined ? part : make({ ...stage.options, ...changes });
  };
  return {
    itemStages: outputs.itemStages.map(remade),
    sinks: outputs.sinks.map((branch) => (Array.isArray(branch) ? branch.map(remade) : remade(branch))),
  };
}

function mediaStages({ itemStages, sinks }: Outputs, media: MediaStage['media']): MediaStage[] {
  return ([...itemStages, ...sinks].flat() as MediaStage[]).filter((stage) => stage.media === media);
}

/** Warns once of each kind of URLs that items list, and that no stage downloads. */
export function mediaWarnings({ itemStages = [], sinks = [] }: Partial<Outputs>, log: Logger): Listeners {
  const kinds = (['images', 'files'] as const).filter(
    (media) => mediaStages({ itemStages, sinks }, media).length === 0,
  );
  const unwarned = new Set(kinds);
  return {
    item(item) {
      for (const media of unwarned) {
        // An item that has the results got them from a stage of the user's own.
        if (item[FIELDS[media]] === undefined || item[media] !== undefined) continue;
        unwarned.delete(media);
        const advice = `Set ${VARIABLES[media]} or --${media}-store, or add ${media}({ store }) to the item stages.`;
        log.warn(`items have ${FIELDS[media]}, but nothing downloads them. ${advice}`);
      }
    },
  };
}

export function imagesStoreOf(outputs: Outputs): string | undefined {
  const [stage] = mediaStages(outputs, 'images');
  const store = stage && (stage.options.store ?? process.env[VARIABLES.images]);
  return store?.startsWith('file:///') ? fileURLToPath(store) : store || undefined;
}

/** Whether items go to stdout, and from there into another program. */
export function feedsPipe({ output }: CrawlFlags, { sinks }: Outputs): boolean {
  const usesStdout = sinks.length === 0 || output?.some((target) => /^-(?::|$)/.test(target)) === true;
  return usesStdout && fstatSync(process.stdout.fd).isFIFO();
}
