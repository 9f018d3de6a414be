import { perDocument } from '../css/steps.js';
import type { Document } from '../document.js';
import { countBefore, inOrder, isTreeNode, type Items, localPart, nameOf, namespaceOf } from './items.js';
import { nodeOf, textOf } from './items.js';
import { patternOf } from './patterns.js';
import { toNumber, toText, type Value, type ValueType } from './values.js';

export interface Definition {
  readonly gives: ValueType;
  /** What each argument is converted to. A lone optional argument defaults to the context node. */
  readonly takes: readonly (ValueType | 'any')[];
  /** The fewest arguments, if some are optional. */
  readonly least?: number;
  /** Whether the last argument may be repeated. */
  readonly repeats?: boolean;
  /** Missing for the functions that the compiler makes itself: conversions, and those that read the position. */
  readonly call?: (document: Document, item: number, ...args: never[]) => Value;
}

const SPACE = /[ \t\r\n]+/g;
const CLASS_SPACE = /[ \t\n\f\r]+/;

const ofTwoStrings = (gives: ValueType, call: (text: string, part: string) => Value): Definition => ({
  gives,
  takes: ['string', 'string'],
  call: (_document, _item, text: string, part: string) => call(text, part),
});
const ofText = (gives: ValueType, call: (text: string) => Value): Definition => ({
  gives,
  takes: ['string'],
  least: 0,
  call: (_document, _item, text: string) => call(text),
});
const ofNumber = (call: (number: number) => number): Definition => ({
  gives: 'number',
  takes: ['number'],
  call: (_document, _item, number: number) => call(number),
});
const ofFirstNode = (call: (document: Document, item: number) => string): Definition => ({
  gives: 'string',
  takes: ['nodes'],
  least: 0,
  call: (document, _item, items: Items) => (items.length === 0 ? '' : call(document, items[0]!)),
});
const ofTwoLists = (gives: ValueType, call: (left: Items, right: Items) => Value): Definition => ({
  gives,
  takes: ['nodes', 'nodes'],
  call: (_document, _item, left: Items, right: Items) => call(left, right),
});

const has = (items: Items, item: number): boolean => items[countBefore(items, item)] === item;

const elementsById = perDocument((document) => {
  const elements = new Map<string | undefined, number>();
  for (let node = document.size - 1; node > 0; node--) {
    elements.set(document.attribute(node, document.isXml ? 'xml:id' : 'id'), node);
  }
  return elements;
});

/** XPath 1.0's library, and what Scrapy adds to it. */
export const FUNCTIONS: ReadonlyMap<string, Definition> = new Map(
  Object.entries<Definition>({
    last: { gives: 'number', takes: [] },
    position: { gives: 'number', takes: [] },
    count: { gives: 'number', takes: ['nodes'] },
    id: { gives: 'nodes', takes: ['any'], call: id },
    name: ofFirstNode(nameOf),
    'local-name': ofFirstNode((document, item) => localPart(nameOf(document, item))),
    'namespace-uri': ofFirstNode(namespaceOf),

    string: { gives: 'string', takes: ['string'], least: 0 },
    concat: { gives: 'string', takes: ['string', 'string'], repeats: true, call: concat },
    'starts-with': ofTwoStrings('boolean', (text, part) => text.startsWith(part)),
    contains: ofTwoStrings('boolean', (text, part) => text.includes(part)),
    'substring-before': ofTwoStrings('string', (text, part) => text.slice(0, Math.max(0, text.indexOf(part)))),
    'substring-after': ofTwoStrings('string', (text, part) =>
      text.includes(part) ? text.slice(text.indexOf(part) + part.length) : '',
    ),
    substring: { gives: 'string', takes: ['string', 'number', 'number'], least: 2, call: substring },
    'string-length': ofText('number', (text) => text.length - (text.match(/[\ud800-\udbff]/g)?.length ?? 0)),
    'normalize-space': ofText('string', (text) => text.replaceAll(SPACE, ' ').replaceAll(/^ | $/g, '')),
    translate: { gives: 'string', takes: ['string', 'string', 'string'], call: translate },

    boolean: { gives: 'boolean', takes: ['boolean'] },
    not: { gives: 'boolean', takes: ['boolean'], call: (_document, _item, value: boolean) => !value },
    true: { gives: 'boolean', takes: [], call: () => true },
    false: { gives: 'boolean', takes: [], call: () => false },
    lang: { gives: 'boolean', takes: ['string'], call: lang },

    number: { gives: 'number', takes: ['number'], least: 0 },
    sum: { gives: 'number', takes: ['nodes'], call: sum },
    floor: ofNumber(Math.floor),
    ceiling: ofNumber(Math.ceil),
    round: ofNumber(Math.round),

    'has-class': { gives: 'boolean', takes: ['string'], repeats: true, call: hasClass },
    're:test': { gives: 'boolean', takes: ['string', 'string', 'string'], least: 2, call: regexTest },
    're:replace': { gives: 'string', takes: ['string', 'string', 'string', 'string'], call: regexReplace },
    'set:difference': ofTwoLists('nodes', (left, right) => left.filter((item) => !has(right, item))),
    'set:intersection': ofTwoLists('nodes', (left, right) => left.filter((item) => has(right, item))),
    'set:has-same-node': ofTwoLists('boolean', (left, right) => left.some((item) => has(right, item))),
    'set:distinct': { gives: 'nodes', takes: ['nodes'], call: distinct },
  }),
);

function id(document: Document, _item: number, value: Value): Items {
  const texts = typeof value === 'object' ? value.map((item) => textOf(document, item)) : [toText(value)];
  const names = texts.flatMap((text) => text.split(SPACE)).filter(Boolean);
  return inOrder(names.flatMap((name) => elementsById(document).get(name) ?? []));
}

function concat(_document: Document, _item: number, ...parts: string[]): string {
  return parts.join('');
}

function substring(_document: Document, _item: number, text: string, start: number, length?: number): string {
  const from = Math.max(1, Math.round(start));
  const to = length === undefined ? Infinity : Math.round(start) + Math.round(length);
  if (!(from < to)) return '';
  return Array.from(text)
    .slice(from - 1, to - 1)
    .join('');
}

function translate(_document: Document, _item: number, text: string, from: string, to: string): string {
  const [sources, targets] = [Array.from(from), Array.from(to)];
  let result = '';
  for (const character of text) {
    const index = sources.indexOf(character);
    result += index < 0 ? character : (targets[index] ?? '');
  }
  return result;
}

function lang(document: Document, item: number, wanted: string): boolean {
  for (let node = nodeOf(item); node > 0; node = document.parent(node)) {
    const language = document.attribute(node, document.isXml ? 'xml:lang' : 'lang');
    if (language !== undefined) return `${language.toLowerCase()}-`.startsWith(`${wanted.toLowerCase()}-`);
  }
  return false;
}

function sum(document: Document, _item: number, items: Items): number {
  return items.reduce((total, item) => total + toNumber(textOf(document, item)), 0);
}

function hasClass(document: Document, item: number, ...names: string[]): boolean {
  const classes = isTreeNode(item) ? document.attribute(item, 'class') : undefined;
  return (
    classes !== undefined && names.every((name) => ` ${classes.split(CLASS_SPACE).join(' ')} `.includes(` ${name} `))
  );
}

function distinct(document: Document, _item: number, items: Items): Items {
  return inOrder([...new Map(items.toReversed().map((item) => [textOf(document, item), item])).values()]);
}

function regexTest(_document: Document, _item: number, text: string, source: string, flags = ''): boolean {
  return text.search(patternOf(source, flags)) >= 0;
}

function regexReplace(_document: Document, _item: number, ...args: [string, string, string, string]): string {
  const [text, source, flags, replacement] = args;
  const pattern = patternOf(source, flags);
  // Python writes a group as \1, where JavaScript writes $1.
  const template = replacement.replaceAll('$', '$$$$').replaceAll(/\\(\d)/g, '$$0$1');
  return text.replace(flags.includes('g') ? pattern : new RegExp(pattern, pattern.flags.replace('g', '')), template);
}
