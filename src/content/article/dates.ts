import type { Document } from '../../document/document.js';
import { readableText } from '../../document/readable-text.js';
import { words } from '../../document/tree/names.js';
import { HOUR_MS } from '../../values/date/time-zone.js';
import type { Measured } from '../main-text/layout.js';
import type { MainText } from '../main-text/select.js';
import { elementsOf, markedElements, marksOf } from './bylines.js';
import { type Declared, plain } from './declared.js';
import { datesIn, type FoundDate } from './iso-date.js';

export interface Dates {
  readonly published: string | undefined;
  readonly modified: string | undefined;
}

const PUBLISHED_META = words(`
  article:published_time datepublished og:published_time og:article:published_time article:published article.published
  citation_publication_date citation_date dc.date.issued dcterms.issued sailthru.date og:release_date`);
const CREATED_META = words('dcterms.created dc.date.created datecreated dc.date dcterms.date dc:date date');
const OTHER_PUBLISHED_META = /pub(?:lish(?:ed)?|lication)?[-_.]?(?:date|time|at$)|date[-_.]?published/;
const MODIFIED_META = words(
  'article:modified_time datemodified og:updated_time dcterms.modified dc.date.modified lastmod',
);
const MODIFIED = /updated?|modifi|edited|revis|aktualis|geändert|mis à jour|a[ck]?tuali[zs]|更新|修改|编辑于/i;
const PUBLISHED = /publi|posted|veröffentlicht|erstellt|\bdat(?:e|um)\b|发布|發[布佈表]|发表|时间|日期/i;
/** The dates of a member's profile, and of what a page announces. */
const OTHER = /join|regist|since|注册|deadline|截止|until|expir|\bvom\b/i;
const URL_DAY = /[/_-]((?:199|20\d)\d)([/_-]?)([01]\d|(?<=\/)\d(?=\/))[/-]?([0-3]\d|(?<=\/)\d(?=\/))(?:[/_.-]|$)/;
/** What microdata and hAtom mark as the date of publication. */
const MARKED = / (?:datePublished|entry-date|published)(?: |$)/;

/** When a page was published and last changed: by its structured data, else its meta tags, its byline or its URL. */
export function datesOf(declared: Declared, main: MainText, bylines: readonly Measured[], language?: string): Dates {
  const { works, meta } = declared;
  const first = (values: readonly unknown[]): string | undefined => {
    for (const value of values.filter(Boolean)) for (const { iso } of datesIn(plain(value) ?? '', language)) return iso;
    return undefined;
  };
  const published = first([
    ...works.map((work) => work.datePublished ?? work.dateCreated),
    ...PUBLISHED_META.map(meta),
    ...declared.metaNames.filter((name) => OTHER_PUBLISHED_META.test(name)).map(meta),
    ...CREATED_META.map(meta),
  ]);
  let modified = first([...works.map((work) => work.dateModified), ...MODIFIED_META.map(meta)]);

  const [, year, , month, day] = URL_DAY.exec(`${main.layout.document.url}/ ${meta('og:url') ?? ''}`) ?? [];
  const inUrl = year && first([`${year}-${month}-${day}`]);
  const isUtc = published?.endsWith('Z') === true;
  const created: string[] = [];
  for (const line of bylines) {
    const needsDay =
      published === undefined ? created.length === 0 || inUrl !== undefined : isUtc && created.length === 0;
    if (!needsDay && (modified !== undefined || !MODIFIED.test(line.text))) continue;
    for (const { iso, label } of shownIn(main, line, language)) {
      if (MODIFIED.test(label)) modified ??= iso;
      else if (!OTHER.test(label)) created.push(iso);
    }
  }
  const shown = created.find((iso) => inUrl && iso.startsWith(inUrl)) ?? created[0] ?? inUrl;
  const isOtherDay = isUtc && shown !== undefined && isLocalDay(shown.slice(0, 10), published!);
  return { published: isOtherDay ? shown : (published ?? shown ?? markedDate(main, language)), modified };
}

/** Near midnight, a time in UTC falls on another day than the one that the page shows. Zones run from -12 to +14. */
function isLocalDay(day: string, utc: string): boolean {
  const hours = (Date.parse(utc) - Date.parse(day)) / HOUR_MS;
  return !utc.startsWith(day) && hours >= -14 && hours < 24 + 12;
}

/** A page that marks several days is a listing, and has none of its own. */
function markedDate(main: MainText, language: string | undefined): string | undefined {
  const { document } = main.layout;
  const isMarked = (node: number): boolean =>
    MARKED.test(marksOf(document, node)) || document.findAttribute(node, 'pubdate') >= 0;
  const dates = markedElements(main, isMarked).flatMap((node) => {
    const isShort = document.end(node) - node < 20;
    const [date] = datesIn(
      (statedAt(document, node) ?? (isShort ? readableText(document, node) : '')).slice(0, 100),
      language,
    );
    return date?.iso ?? [];
  });
  return dates.every((iso) => iso.slice(0, 10) === dates[0]!.slice(0, 10)) ? dates[0] : undefined;
}

function statedAt(document: Document, node: number): string | undefined {
  return (
    document.attribute(node, 'datetime') ?? document.attribute(node, 'content') ?? document.attribute(node, 'title')
  );
}

function shownIn(main: MainText, line: Measured, language: string | undefined): FoundDate[] {
  const { document } = main.layout;
  // A date in a sentence is part of the story.
  const isSentence = line.endsSentence && line.size > 60;
  const written = datesIn(line.text.replaceAll('\n', ' '), language)
    .map(({ iso, label }) => ({ iso, label: label.slice(-30) }))
    .filter(({ label }) => !isSentence || PUBLISHED.test(label) || MODIFIED.test(label));
  const marked = elementsOf(main, line).flatMap((node) => {
    const [date] = datesIn(statedAt(document, node)?.slice(0, 100) ?? '', language);
    if (date === undefined || (isSentence && written.length === 0) || document.name(node) === 'a') return [];
    const names = `${document.attribute(node, 'class') ?? ''} ${document.attribute(node, 'itemprop') ?? ''}`;
    const label =
      written.find(({ iso }) => iso.slice(0, 10) === date.iso.slice(0, 10))?.label ?? line.text.slice(0, 20);
    return { iso: date.iso, label: /publi/i.test(names) ? '' : `${label} ${MODIFIED.exec(names)?.[0] ?? ''}` };
  });
  return [...marked, ...written];
}
