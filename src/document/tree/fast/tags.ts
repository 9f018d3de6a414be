import { FIRST_OWN_TYPE, typeOf, typeSet, words } from '../names.js';

export const A = typeOf('a');
export const BODY = typeOf('body');
export const BR = typeOf('br');
export const CAPTION = typeOf('caption');
export const COL = typeOf('col');
export const COLGROUP = typeOf('colgroup');
export const FORM = typeOf('form');
export const HEAD = typeOf('head');
export const HTML = typeOf('html');
export const INPUT = typeOf('input');
export const LI = typeOf('li');
export const NOBR = typeOf('nobr');
export const OPTGROUP = typeOf('optgroup');
export const OPTION = typeOf('option');
export const P = typeOf('p');
export const SCRIPT = typeOf('script');
export const SELECT = typeOf('select');
export const STYLE = typeOf('style');
export const TABLE = typeOf('table');
export const TBODY = typeOf('tbody');
export const TEMPLATE = typeOf('template');
export const TEXTAREA = typeOf('textarea');
export const TITLE = typeOf('title');
export const TR = typeOf('tr');

/** Which of the standard's "in body" rules a tag falls under. */
export const enum Rule {
  Inline,
  Formatting,
  Block,
  Paragraph,
  Heading,
  Preformatted,
  ListItem,
  InlineVoid,
  MetadataVoid,
  Ruler,
  RawText,
  Noscript,
  Template,
  Table,
  TablePart,
  Form,
  Button,
  Select,
  Option,
  Embedded,
  Foreign,
  RubyText,
  Root,
  Ignored,
  Rare,
}

const BLOCKS = `address article aside blockquote center details dir div dl fieldset figcaption figure footer header
  hgroup main menu nav ol section summary ul`;
const HEADINGS = 'h1 h2 h3 h4 h5 h6';
const TABLE_PARTS = 'caption col colgroup tbody td tfoot th thead tr';

const RULES = new Uint8Array(FIRST_OWN_TYPE);
for (const [rule, names] of [
  [Rule.Formatting, 'a b big code em font i nobr s small strike strong tt u'],
  [Rule.Block, `${BLOCKS} dialog search`],
  [Rule.Paragraph, 'p'],
  [Rule.Heading, HEADINGS],
  [Rule.Preformatted, 'listing pre'],
  [Rule.ListItem, 'dd dt li'],
  [Rule.InlineVoid, 'area br embed img input keygen wbr'],
  [Rule.MetadataVoid, 'base basefont bgsound link meta param source track'],
  [Rule.Ruler, 'hr'],
  [Rule.RawText, 'iframe noembed noframes script style textarea title'],
  [Rule.Noscript, 'noscript'],
  [Rule.Template, 'template'],
  [Rule.Table, 'table'],
  [Rule.TablePart, TABLE_PARTS],
  [Rule.Form, 'form'],
  [Rule.Button, 'button'],
  [Rule.Select, 'select'],
  [Rule.Option, 'optgroup option'],
  [Rule.Embedded, 'applet marquee object'],
  [Rule.Foreign, 'math svg'],
  [Rule.RubyText, 'rb rp rt'],
  [Rule.Root, 'body html'],
  [Rule.Ignored, 'frame head'],
  [Rule.Rare, 'frameset image plaintext rtc xmp'],
] as const) {
  for (const name of words(names)) RULES[typeOf(name)] = rule;
}

export function ruleOf(type: number): Rule {
  return type < FIRST_OWN_TYPE ? RULES[type]! : Rule.Inline;
}

// A search for an open element stops at any of these. Void and raw text elements are never left open, so none is listed.
const SCOPE = 'applet caption html marquee object table td th';
const STOPS_LIST_ITEM = `${SCOPE} ${TABLE_PARTS} ${HEADINGS} ${BLOCKS.replace(/address|div/g, '')} body button dd dt form li listing pre`;
export const boundsScope = typeSet(SCOPE);
export const boundsButtonScope = typeSet(`${SCOPE} button`);
export const boundsListScope = typeSet(`${SCOPE} ol ul`);
export const boundsTableScope = typeSet('html table');
export const boundsListItem = typeSet(STOPS_LIST_ITEM);
export const isSpecial = typeSet(`${STOPS_LIST_ITEM} address div p`);

export const belongsInHead = typeSet('base basefont bgsound link meta noframes noscript script style template title');
export const endsByItself = typeSet('dd dt li optgroup option p rb rp rt');
export const isCell = typeSet('td th');
export const isDefinition = typeSet('dd dt');
export const isHeading = typeSet(HEADINGS);
export const isRowGroup = typeSet('tbody tfoot thead');
/** What is misplaced directly in one of these goes ahead of the table. */
export const holdsOnlyTableParts = typeSet('table tbody tfoot thead tr');
