import { readableText } from '../../document/readable-text.js';
import { words } from '../../document/tree/names.js';
import type { Layout, Measured } from '../main-text/layout.js';
import type { MainText } from '../main-text/select.js';
import { elementsOf, markedElements, marksOf } from './bylines.js';
import { type Declared, keyOf, plain, valuesOf } from './declared.js';

const AUTHOR_META = words(
  'citation_author author article:author dc.creator dc:creator dcterms.creator parsely-author sailthru.author byl',
);
const MARKED = /author|byline|autor|auteur|writer|\bfn\b|user-?name/i;
const PROFILE = /\/(?:authors?|autor(?:en)?|auteurs?|reporters?|journalists?)\/./;
const WRITTEN_BY = /\b(?:by|von|par|por|door|da)$|作者/;
const NOT_A_NAME = /avatar|image|photo|bio|desc|date|time|job|role|title/i;
const BY = String.raw`(?:(?:[Ww]ritten |[Pp]osted )?[Bb]y|BY|[Vv]on|[Pp]ar|[Pp]or|[Dd]oor)(?: ?:)? |(?:Aut(?:h?or|eur)(?:s|in|en)?|Text) ?: ?|Autor(?:en|in)? |(?:Erstellt|Geschrieben) von |By(?=\p{Lu})`;
const LEADING_BY = new RegExp(`^(?:${BY}|(?:作者|记者|記者)[:： ]*)`, 'u');
const WORD = String.raw`\p{Lu}[\p{L}\p{M}.'’-]*`;
const NAME = String.raw`${WORD}(?: (?:(?:van|von|de[rnl]?|da|di|la) )*${WORD}){0,3}`;
/** A label starts a line or a part of one, or follows the date. */
const BYLINE = new RegExp(
  String.raw`(?:^|[\n|·•/,–-] ?|\d |(?:[Pp]ublished|[Ee]rstellt|[Gg]eschrieben|[Pp]ubli\S+|[Ss]tarted|ago) )(?:${BY})(${NAME}(?:(?:,| and| und| et| y| &) ${NAME})*)`,
  'u',
);
const CHINESE_BYLINE =
  /(?:(?:作者|撰文|撰稿人?|(?<!\p{L})文) ?[:：/／|｜丨]|[记記]者[ :：]) ?((?:(?!来源|來源|编辑|編輯|责任|发布|时间|日期|浏览|点击|阅读|摄影|报道|通讯员|实习)[\p{L}·、 ]){2,40})/u;
const REPORTERS = /[（(][^）)]*[记記]者 ?([\p{sc=Han} 、]{2,20})[）)]/u;
const SEPARATOR = /\s*(?:[;、，&]|\s(?:and|und|et|y|\/)\s)\s*/;
/** What follows the names in a byline. */
const REST = /\s*(?:[|•(（@\n]|\s[-–—·]\s|,?\s(?:on|am|in|at|for|[Uu]pdated|[Pp]ublished|[Pp]osted)\b|\s\d)[^]*/;
const MONTH_AND_DAY = /,?\s(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w*\.? \d/;
const NOBODY =
  /^(?:admin\w*|unknown|anonymous|null|undefined|authors?|autor(?:in)?|by|von|text|posted|佚名|未知|不详|匿名|管理员)$|https?:|www\.|^\P{L}*$|^[a-z]$|[:：{]/iu;
const LONGEST_NAME = 60;

/** Who wrote a page: by its structured data, else its meta tags, else its byline. */
export function authorsOf(declared: Declared, main: MainText, bylines: readonly Measured[]): string[] {
  const isSite = (name: string): boolean =>
    declared.siteKeys.includes(keyOf(name)) || declared.title?.includes(`_${name}`) === true;
  // Many sites give their own name for every page. It counts only if nobody else is named.
  let site: string[] = [];
  for (const credits of creditsOf(declared, main, bylines)) {
    if (credits.length === 0) continue;
    const names = [
      ...new Set(credits.flatMap((credit) => (isSite(credit) && !REST.test(credit) ? credit : namesIn(credit)))),
    ];
    if (!names.every(isSite)) return names;
    if (site.length === 0) site = names;
  }
  return site;
}

/** The texts that may name the authors, by source. The most trusted come first. */
function* creditsOf(declared: Declared, main: MainText, bylines: readonly Measured[]): Generator<readonly string[]> {
  const { works, meta, allMeta } = declared;
  for (const work of works.slice(0, 3)) yield valuesOf(declared, work.author ?? work.creator, 'name');
  for (const name of AUTHOR_META) yield allMeta(name).flatMap((value) => plain(value) ?? []);
  if (WRITTEN_BY.test(meta('twitter:label1') ?? '')) yield [plain(meta('twitter:data1')) ?? ''];
  for (const line of bylines) {
    yield markedIn(main, line);
    if (!line.endsSentence || line.size <= 100) yield labelledIn(line.text);
  }
  // A Chinese report names its writers in brackets in its first sentence.
  const opening = main.layout.blocks.filter((_, index) => main.kept[index]).slice(0, 3);
  for (const { text } of opening) yield REPORTERS.exec(text.slice(0, 60))?.slice(1) ?? [];
  yield markedAnywhere(main);
}

function labelledIn(text: string): string[] {
  return (CHINESE_BYLINE.exec(text) ?? BYLINE.exec(text.replace(MONTH_AND_DAY, ' | 1')))?.slice(1) ?? [];
}

function markedIn(main: MainText, line: Measured): string[] {
  const { layout } = main;
  const nodes = namesAmong(layout, elementsOf(main, line));
  // Joint authors are marked alike. What else is marked in their line is a link to a blog, or a date.
  const alike = nodes.filter((node) => marksOf(layout.document, node) === marksOf(layout.document, nodes[0]!));
  return alike.map((node) => (layout.holds(node, line.holder) ? line.text : readableText(layout.document, node)));
}

/** A page that marks several people in several places is a listing, and has no author of its own. */
function markedAnywhere(main: MainText): string[] {
  const { document } = main.layout;
  const marked = markedElements(main, (node) => marksOf(document, node).includes('author'));
  const nodes = namesAmong(main.layout, marked).filter((node) => document.end(node) - node < 20);
  const credits = nodes.map((node) => readableText(document, node)).filter((text) => text.length <= LONGEST_NAME);
  const people = new Set(credits.map((credit) => namesIn(credit).join(', ')).filter(Boolean));
  return people.size === 1 ? credits : [];
}

/** The innermost of the elements that are marked as an author's name. */
function namesAmong(layout: Layout, elements: readonly number[]): number[] {
  const { document } = layout;
  const nodes = elements.filter((node) => {
    const marks = marksOf(document, node);
    return PROFILE.test(document.attribute(node, 'href') ?? '') || (MARKED.test(marks) && !NOT_A_NAME.test(marks));
  });
  return nodes.filter((node) => !nodes.some((other) => other !== node && layout.holds(node, other)));
}

function namesIn(byline: string): string[] {
  const names = byline
    .slice(0, 500)
    .replace(LEADING_BY, '')
    .replace(MONTH_AND_DAY, ' | ')
    .replace(REST, '')
    .split(SEPARATOR);
  return names
    .flatMap((name) => {
      if (/^\p{sc=Han}{2,4}(?: \p{sc=Han}{2,4})+ ?$/u.test(name)) return name.split(' ');
      // "Lee, Ann" is one name, and "Ann Lee, Bo Chen" are two.
      const parts = name.split(/, ?/).filter(Boolean);
      return parts[0]?.includes(' ') ? parts.filter((part) => part.includes(' ')) : name;
    })
    .map((name) => name.replace(/[\s,]+$/, '').trim())
    .filter((name) => name.length <= LONGEST_NAME && name.split(' ').length <= 6 && !NOBODY.test(name));
}
