import { readableText } from '../../document/readable-text.js';
import { words } from '../../document/tree/names.js';
import type { Measured } from '../main-text/layout.js';
import type { MainText } from '../main-text/select.js';
import { elementsOf } from './bylines.js';
import { type Declared, plain, valuesOf } from './declared.js';

const AUTHOR_META = words(
  'citation_author author article:author dc.creator dc:creator dcterms.creator parsely-author sailthru.author byl',
);
const MARKED = /author|byline|autor|auteur|writer|\bfn\b|user-?name/i;
const NOT_A_NAME = /avatar|image|photo|bio|desc|date|time|job|role|title/i;
const BY = String.raw`(?:(?:[Ww]ritten |[Pp]osted )?[Bb]y|BY|[Vv]on|[Pp]ar|[Pp]or|[Dd]oor)(?: ?:)? |(?:Aut(?:h?or|eur)(?:s|in|en)?|Text) ?: ?|(?:Erstellt|Geschrieben) von |By(?=\p{Lu})`;
const LEADING_BY = new RegExp(`^(?:${BY}|(?:作者|记者|記者)[:： ]*)`, 'u');
const WORD = String.raw`\p{Lu}[\p{L}\p{M}.'’-]*`;
const NAME = String.raw`${WORD}(?: (?:(?:van|von|de[rnl]?|da|di|la) )*${WORD}){0,3}`;
/** A label starts a line or a part of one, or follows the date. */
const BYLINE = new RegExp(
  String.raw`(?:^|[\n|·•/,–-] ?|\d |(?:[Pp]ublished|[Ee]rstellt|[Gg]eschrieben|[Pp]ubli\S+) )(?:${BY})(${NAME}(?:(?:,| and| und| et| y| &) ${NAME})*)`,
  'u',
);
const CHINESE_BYLINE =
  /(?:(?:作者|撰文|撰稿人?|(?<!\p{L})文) ?[:：/／|｜丨]|[记記]者[ :：]) ?((?:(?!来源|來源|编辑|編輯|责任|发布|时间|日期|浏览|点击|阅读|摄影|报道|通讯员|实习)[\p{L}·、 ]){2,40})/u;
const SEPARATOR = /\s*(?:[;、，&]|\s(?:and|und|et|y|\/)\s)\s*/;
/** What follows the names in a byline. */
const REST = /\s*(?:[|•(（@\n]|\s[-–—·]\s|,?\s(?:on|am|in|at|for|[Uu]pdated|[Pp]ublished|[Pp]osted)\b|\s\d)[^]*/;
const MONTH_AND_DAY = /,?\s(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)\w*\.? \d/;
const NOBODY =
  /^(?:admin\w*|unknown|anonymous|null|undefined|authors?|autor(?:in)?|by|von|text|posted|佚名|未知|不详|匿名|管理员)$|https?:|www\.|^\P{L}*$|[:：{]/iu;
const LONGEST_NAME = 60;

/** Who wrote a page: by its structured data, else its meta tags, else its byline. */
export function authorsOf(
  declared: Declared,
  main: MainText,
  bylines: readonly Measured[],
  siteName?: string,
): string[] {
  const { document, classes } = main.layout;
  const marked = (line: Measured): string[] => {
    const nodes = elementsOf(main, line).filter((node) => {
      const marks = ['rel', 'itemprop'].map((name) => document.attribute(node, name) ?? '').join(' ') + classes[node];
      const isProfileLink = /\/(?:authors?|autor(?:en)?)\/./.test(document.attribute(node, 'href') ?? '');
      return isProfileLink || (MARKED.test(marks) && !NOT_A_NAME.test(marks));
    });
    const innermost = nodes.filter((node) => !nodes.some((other) => other !== node && main.layout.holds(node, other)));
    return innermost.map((node) => (main.layout.holds(node, line.holder) ? line.text : readableText(document, node)));
  };
  const labelled = ({ text }: Measured): string[] =>
    (CHINESE_BYLINE.exec(text) ?? BYLINE.exec(text.replace(MONTH_AND_DAY, ' | 1')))?.slice(1) ?? [];
  /** A Chinese report names its writers in brackets in its first sentence. */
  const opening = main.layout.blocks[main.kept.indexOf(true)]?.text.slice(0, 60) ?? '';

  const sources = [
    ...declared.works.slice(0, 3).map((work) => () => valuesOf(declared, work.author ?? work.creator, 'name')),
    ...AUTHOR_META.map((name) => () => declared.allMeta[name]?.flatMap((value) => plain(value) ?? []) ?? []),
    ...bylines.flatMap((line) => [
      () => marked(line),
      () => (line.endsSentence && line.size > 100 ? [] : labelled(line)),
    ]),
    () => /[（(][^）)]*[记記]者 ?([\p{sc=Han} 、]{2,20})[）)]/u.exec(opening)?.slice(1) ?? [],
  ];
  // Many sites give their own name for every page. It counts only if nobody else is named.
  let site: string[] = [];
  for (const source of sources) {
    const names = [...new Set(source().flatMap(namesIn))];
    if (names.some((name) => name.toLowerCase() !== siteName?.toLowerCase() && !declared.title?.includes(`_${name}`)))
      return names;
    if (site.length === 0) site = names;
  }
  return site;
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
