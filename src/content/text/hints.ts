import type { Document } from '../../document/document.js';
import { FIRST_ELEMENT } from '../../document/tree/layout.js';
import { typeOf, typeSet, WELL_KNOWN } from '../../document/tree/names.js';
import { Recent } from '../../model/recent.js';

/** What authors call the parts of a page, in element names, roles, classes and ids. `\b` is the edge of a word. */
const NAMES = {
  body: /(?:article|post|entry|story|news|blog|main|page|rich|message|comment|forum|art)s? ?(?:body|cont|text|txt|detail)|\bprose\b|markdown|editor\b|wysiwyg|\brte\b|zhengwen/,
  content: /content|\btext\b|\btxt\b|\bbody\b|descri|detail/,
  main: /^main$|^main (?:content|column)$|^content$/,
  article: /^article$|^h?entry$|^post$/,
  post: /^(?:forum |thread |topic )?(?:post|message|reply|answer|floor)(?: ?(?:item|container|row|wrap(?:per)?))?$/,
  menu: /nav|menu|crumb|toolbar|\bpag(?:er|ing|ination)|\bprev(?:ious)?\b|\bnext\b|\bskip|topbar|^tablist$/,
  contents: /\btoc\b|toctree|table of contents/,
  header: /^header$|banner|masthead|(?:site|page|global|main|top) ?head|^head$|^top$/,
  footer: /foot(?!note)|contentinfo|copyright|colophon|disclaim|legal|\w statement$/,
  side: /aside|side ?bar|complementary|\bside\b|\brail\b/,
  widget: /(?<!elementor )widget|secondary|\bright\b/,
  related:
    /relat(?!iv|ion)|recomm|popular|trending|similar|teaser|\balso\b|upsell|outbrain|taboola|recirc|playlist|tuijian|xiangguan/,
  more: /\bmore\b|latest|recent|\bhot|\brank|\bfeed\b/,
  comments: /comment(?!ar[yi])|disqus|\brespond\b|\brepl(?:y|ies)|kommentar|pinglun/,
  reviews: /\breviews?\b|\brev\b/,
  sharing: /shar(?:e|ing)(?!d\b)|social|\bfollow|\blikes?\b|\bprint\b|reaction|\bvote|feedback|\btags\b|thank/,
  tools: /\bactions?\b|\btools?\b|rating|\btag\b|categor|\blinks\b/,
  advert: /\bads?\b|\badv(?:ert|\b)|adsby|sponsor|newsletter|subscribe(?!r)|sign ?up|\bqr|nocontent/,
  overlay:
    /cookie|consent|onetrust|gdpr|modal|dialog|pop ?(?:up|over)|overlay|drawer|tooltip|dropdown|log ?in|\bcart\b|\balert\b/,
  byline:
    /author|by ?line|\bmeta(?:data)?\b|postmeta|\bdate|\btime(?:stamp)?\b|\bbio\b|publish|posted|\buser ?(?:name|info|detail|title)|avatar|profile|attribution/,
  signature: /signature|\bsign\b|\bedited|\bnotice/,
  caption:
    /(?<!(?:text|font|type|typography|body) )caption|credits?\b(?! card)|\bcutline|(?:im(?:age|g)|photo|pic) ?(?:desc|source)/,
  media: /gallery|\bphoto|\bimage|slide|carousel|swiper|^figure$|video|player/,
  summary: /\bdek\b|sub ?(?:head|title)|standfirst|excerpt|abstract|summary|key ?points/,
  control: /^(?:form|button|label|fieldset)$|\bbtn|button|search|\bfilter|facet|\bsort|\bselect/,
  product: /product|price|\bspecs?\b|specifi|feature|accordion|\bfaq/,
  quote: /quote|tweet/,
  note: /admonition|callout|footnote|^(?:note|tip|warning|caution|important|tabpanel|details)$|^version(?:added|changed)$/,
};

export type Hint = keyof typeof NAMES;
export const HINTS = Object.keys(NAMES) as Hint[];
/** The bit that stands for each hint. */
export const BIT = Object.fromEntries(HINTS.map((hint, index) => [hint, 1 << index])) as Record<Hint, number>;

/** The hints of what stands around a page's text. */
export const AROUND = BIT.menu | BIT.footer | BIT.side | BIT.related | BIT.overlay | BIT.comments;
/** The hints of what is no part of a text, even in the midst of it. */
export const CLUTTER = AROUND | BIT.sharing | BIT.advert | BIT.byline | BIT.caption | BIT.control | BIT.signature;

/** A name that tells of a state, a subject or a style, and not of what the element is: `has-sidebar`, `tag-video`. */
const NO_HINT =
  /^(?:has|no|not|with|without|tag|category|author-\w+|format|text|[mp][trblxy]?|border|margin|padding)-|[:[]/;
const isTitled = typeSet('a dt h1 h2 h3 h4 h5 h6 section');
const SECTION = /^(?:section|chapter|refentry|(?:ref|simple)?sect\d?|table|figure|example)$/;
const MAX_NAME_LENGTH = 100;
const PATTERNS = Object.values(NAMES);
const ANY_HINT = new RegExp(PATTERNS.map(({ source }) => source).join('|'));
const BY_TYPE = [...Array<number>(FIRST_ELEMENT).fill(0), ...WELL_KNOWN.map(bitsOfName)];
/** A site uses the same few hundred names on every page. */
const remembered = new Recent<number>(4000);
const [BODY, BUTTON, CAPTION, HTML] = ['body', 'button', 'caption', 'html'].map(typeOf);
const isPanelTitle = typeSet('dt h1 h2 h3 h4 h5 h6 summary');

/** The hints that an element gives of itself, as bits. */
export function hintsOf(document: Document, node: number, classes: string): number {
  const type = document.type(node);
  if (type === HTML || type === BODY || type === CAPTION) return 0;
  if (type === BUTTON && isPanelTitle(document.type(document.parent(node)))) return 0;
  // The id of a heading or a section repeats its title: "related-work" is no list of related stories.
  const id = isTitled(type) ? undefined : document.attribute(node, 'id');
  return (
    (BY_TYPE[type] ?? bitsOf(document.name(node))) |
    bitsOf(classes) |
    (id === undefined || SECTION.test(classes) ? 0 : bitsOf(id.replaceAll(/\d+/g, '-'))) |
    bitsOf(document.attribute(node, 'role')) |
    bitsOf(document.attribute(node, 'itemprop'))
  );
}

function bitsOf(names: string | undefined): number {
  if (!names) return 0;
  let bits = remembered.get(names);
  if (bits !== undefined) return bits;
  const each = names.split(/\s+/);
  bits = each.length > 1 ? each.reduce((all, name) => all | bitsOf(name), 0) : bitsOfName(names);
  if (names.length <= 4 * MAX_NAME_LENGTH) remembered.set(names, bits);
  return bits;
}

function bitsOfName(name: string): number {
  if (name.length > MAX_NAME_LENGTH || NO_HINT.test(name)) return 0;
  const words = name
    .replaceAll(/(?<=[a-z])(?=[A-Z])|[^a-zA-Z]+/g, ' ')
    .trim()
    .toLowerCase();
  return ANY_HINT.test(words)
    ? PATTERNS.reduce((bits, pattern, at) => (pattern.test(words) ? bits | (1 << at) : bits), 0)
    : 0;
}
